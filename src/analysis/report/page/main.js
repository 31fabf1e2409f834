// Lays the page out from the overview, which is small, and then brings the rows in.

const overview = await unpack(byId("overview"));
const [everything] = overview.graders;
let [chosen, table] = [0, null];
/** Functions that mark a breakdown's line as pressed or not. */
const marks = [];

const notice = (text) =>
  html(
    "p",
    { class: "notice" },
    text.split("`").map((piece, place) => (place % 2 ? html("code", {}, piece) : piece)),
  );

function showHeader() {
  const { file, audit, warnings, calibration } = overview;
  document.title = `${file} · gradebox report`;
  put(byId("title"), file);
  const setup = audit && [
    `grader ${audit.grader.slice(0, 8)}`,
    `seed ${audit.seed}`,
    audit.redacted && "redacted",
    `gradebox ${audit.runtime}`,
  ];
  put(byId("about"), [rows(everything.rows), ...(setup ?? [])].filter(Boolean).join(" · "));
  put(byId("notices"), warnings.filter((warning) => !calibration?.warnings.includes(warning)).map(notice));
}

function showTotals() {
  const { pass_rate, passed, failed, errored, mean, mean_with_errors } = everything;
  const figure = (name, value, tone) =>
    html("div", {}, html("h3", { class: tone && `dot ${tone}` }, name), html("strong", {}, value));
  const figures = [
    figure("Pass rate", percent(pass_rate)),
    figure("Passed", whole(passed), "pass"),
    figure("Failed", whole(failed), "fail"),
    figure("Errors", whole(errored), "error"),
    figure("Mean score", fixed(mean)),
    errored > 0 && figure("Mean, errors as 0", fixed(mean_with_errors)),
  ];
  put(byId("totals"), html("div", { class: "figures" }, figures), stack(everything));
}

const ofGrader = (path) => (path.length ? ` of ${path.join(".")}` : "");

function showScores() {
  const grader = overview.graders[chosen];
  const onPick = (range, holds) =>
    filter("score", `score ${range}`, (row) => table.column.scores[row] != null && holds(table.column.scores[row]));
  const title = heading(
    `Scores${ofGrader(grader.grader)}`,
    legend([
      ["pass", "passed"],
      ["fail", "failed"],
    ]),
  );
  put(byId("scores"), title, histogram(grader, onPick));
}

function showThresholds({ calibration, graders }) {
  const { edges } = graders.find(({ grader }) => String(grader) === String(calibration.grader)).histogram;
  const title = heading(`Threshold${ofGrader(calibration.grader)} against ${calibration.label}`, legend(CURVES));
  put(byId("thresholds"), title, thresholdCurve(calibration, edges), calibration.warnings.map(notice)).hidden = false;
}

function filter(group, name, test) {
  table?.toggle(group, name, test);
  if (table?.has(group, name)) byId("rows").scrollIntoView({ behavior: "smooth" });
}

/** A line of a breakdown, which can be pressed. */
function pressable({ name, depth = 0, onclick, isPressed }, ...cells) {
  const button = html("button", { title: name, style: { paddingLeft: `${depth * 16}px` } }, name);
  marks.push(() => (button.ariaPressed = Boolean(isPressed())));
  return html("tr", { class: "opens", onclick }, html("td", { class: "name clipped" }, button), cells);
}

const filtering = (group, name, test) => ({
  onclick: () => filter(group, name, test),
  isPressed: () => table?.has(group, name),
});

function card(title, head, lines) {
  const body = html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, lines));
  return html("section", { class: "card" }, heading(title), html("div", { class: "scrolls" }, body));
}

function breakdown(title, lines) {
  const erred = lines.some(([, totals]) => totals.errored > 0);
  const numbers = [
    ["Pass rate", (totals) => percent(totals.pass_rate)],
    ["Rows", (totals) => whole(totals.rows)],
    erred && ["Errors", (totals) => whole(totals.errored)],
    ["Mean", (totals) => fixed(totals.mean)],
    erred && ["Errors as 0", (totals) => fixed(totals.mean_with_errors)],
  ].filter(Boolean);
  const head = [html("th", { colspan: 2 }), numbers.map(([name]) => html("th", { class: "number" }, name))];
  const cell = (text) => html("td", { class: text === "0" ? "number zero" : "number" }, text);
  return card(
    title,
    head,
    lines.map(([line, totals]) =>
      pressable(
        line,
        html("td", { class: "share" }, stack(totals)),
        numbers.map(([, show]) => cell(show(totals))),
      ),
    ),
  );
}

function graderBreakdown() {
  const line = (totals, place) => {
    const onclick = () => {
      chosen = chosen === place ? 0 : place;
      showScores();
      table?.choose(chosen);
    };
    return [
      { name: totals.grader.at(-1), depth: totals.grader.length - 1, onclick, isPressed: () => chosen === place },
      totals,
    ];
  };
  return overview.graders.length > 1 && breakdown("By grader", overview.graders.map(line).slice(1));
}

function sliceBreakdown({ field, values }, place) {
  return breakdown(
    `By ${field}`,
    values.map((totals, slice) => {
      const name = totals.value ?? "(none)";
      const test = (row) => table.store.index.slices[place][row] === slice;
      return [{ name, ...filtering(`slice ${place}`, `${field} = ${name}`, test) }, totals];
    }),
  );
}

function errorBreakdown() {
  const line = ({ kind, rows: count, messages }) => {
    const test = (row) => table.store.index.errors[row] === kind;
    const all = messages.map(({ rows: count, headline }) => `${rows(count)}: ${headline}`).join("\n");
    return pressable(
      { name: kind, ...filtering("error", `error = ${kind}`, test) },
      html("td", { class: "number" }, whole(count)),
      html("td", { class: "message clipped muted", title: all }, messages[0].headline),
    );
  };
  const head = [
    html("th", {}, "Kind"),
    html("th", { class: "number" }, "Rows"),
    html("th", { class: "message" }, "Commonest message"),
  ];
  return overview.errors.length > 0 && card("Errors", head, overview.errors.map(line));
}

showHeader();
showTotals();
showScores();
if (overview.calibration) showThresholds(overview);
put(byId("breakdowns"), graderBreakdown(), overview.slices.map(sliceBreakdown), errorBreakdown());
table = new RowTable(new Store(await unpack(byId("index"))), overview.graders, () => marks.forEach((mark) => mark()));
table.choose(chosen);
