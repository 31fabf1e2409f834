// The RowTable shows one page of the rows that pass its filters, for the grader that is chosen.

const PAGE_ROWS = 25;
const STATUSES = { p: "pass", f: "fail", e: "error" };

class RowTable {
  /** By group, a name and a test of a row. A group has one filter at a time. */
  #filters = new Map();
  #grader = 0;
  #order = 0;
  #matches = [];
  #page = 0;
  #work = new AbortController();

  constructor(store, graders, onFilter) {
    Object.assign(this, { store, graders, onFilter });
    byId("search").addEventListener("input", () => this.#select());
    byId("previous").addEventListener("click", () => this.#show(this.#page - 1));
    byId("next").addEventListener("click", () => this.#show(this.#page + 1));
  }

  get column() {
    return this.store.index.columns[this.#grader];
  }

  has(group, name) {
    return this.#filters.get(group)?.name === name;
  }

  /** Sets a group's filter, or clears it if it is already set so. */
  toggle(group, name, test) {
    if (!test || this.has(group, name)) this.#filters.delete(group);
    else this.#filters.set(group, { name, test });
    this.#select();
    this.onFilter();
  }

  choose(grader) {
    this.#grader = grader;
    this.toggle("score");
  }

  async #select() {
    this.#work.abort();
    const { signal } = (this.#work = new AbortController());
    byId("rows").ariaBusy = true;
    this.#showFilters();
    const [text, tests] = [byId("search").value.trim(), [...this.#filters.values()].map(({ test }) => test)];
    let matches = [...this.store.index.numbers.keys()].filter((row) => tests.every((test) => test(row)));
    if (text) matches = await this.store.search(matches, text, signal);
    if (signal.aborted) return;
    const { scores } = this.column;
    // Errors have no score, and come last either way.
    if (this.#order)
      matches.sort((a, b) => (scores[a] == null) - (scores[b] == null) || this.#order * (scores[a] - scores[b]));
    this.#matches = matches;
    await this.#show(0);
  }

  #showFilters() {
    const { labels } = this.store.index;
    const choices = [
      ["All"],
      ["Passed", (row) => this.column.statuses[row] === "p"],
      ["Failed", (row) => this.column.statuses[row] === "f"],
      ["Errors", (row) => this.column.statuses[row] === "e"],
      labels && ["False passes", (row) => labels[row] === "f" && this.column.statuses[row] === "p"],
      labels && ["False fails", (row) => labels[row] === "p" && this.column.statuses[row] === "f"],
    ].filter(Boolean);
    const bar = byId("statuses");
    if (!bar.firstChild)
      put(
        bar,
        choices.map(([name, test]) => html("button", { onclick: () => this.toggle("status", name, test) }, name)),
      );
    for (const button of bar.children)
      button.ariaPressed = button.textContent === (this.#filters.get("status")?.name ?? "All");
    const chip = ([group, { name }]) =>
      html("button", { class: "badge accent", onclick: () => this.toggle(group) }, name);
    put(byId("filters"), [...this.#filters].filter(([group]) => group !== "status").map(chip));
  }

  async #show(page) {
    const [matches, first] = [this.#matches, page * PAGE_ROWS];
    const shown = matches.slice(first, first + PAGE_ROWS);
    this.#page = page;
    byId("previous").disabled = page === 0;
    byId("next").disabled = first + PAGE_ROWS >= matches.length;
    const results = await this.store.results(shown);
    if (matches !== this.#matches || page !== this.#page) return;

    const reorder = () => {
      this.#order = { 0: 1, 1: -1, "-1": 0 }[this.#order];
      this.#select();
    };
    const path = this.graders[this.#grader].grader;
    const sorted = { 1: "ascending", "-1": "descending" }[this.#order];
    const head = html(
      "tr",
      {},
      ["Row", "Id", "Status"].map((name) => html("th", {}, name)),
      html("th", { class: "number", "aria-sort": sorted }, html("button", { onclick: reorder }, "Score")),
      ["Output", "Reference"].map((name) => html("th", {}, name)),
    );
    put(
      byId("table"),
      html("thead", {}, head),
      html(
        "tbody",
        {},
        shown.map((row, at) => this.#line(row, results[at])),
      ),
    );
    const range = shown.length
      ? `${whole(first + 1)}–${whole(first + shown.length)} of ${rows(matches.length)}`
      : "No rows match";
    put(byId("count"), range, path.length > 0 && `, as graded by ${path.join(".")}`);
    byId("rows").ariaBusy = false;
  }

  #line(row, result) {
    const { numbers, ids, labels } = this.store.index;
    const [status, label] = [STATUSES[this.column.statuses[row]], STATUSES[labels?.[row]]];
    const opener = html("button", { "aria-expanded": false }, String(numbers[row]));
    const onclick = () => {
      const wasOpen = opener.ariaExpanded === "true";
      opener.ariaExpanded = !wasOpen;
      if (wasOpen) line.nextSibling.remove();
      else line.after(html("tr", { class: "details" }, html("td", { colspan: 6 }, details(result, ids[row]))));
    };
    const line = html(
      "tr",
      { class: "opens", onclick },
      html("td", {}, opener),
      html("td", {}, ids[row]?.slice(0, 200)),
      html("td", {}, badge(status), label && label !== status && muted(`label: ${label}`)),
      html("td", { class: "number" }, fixed(this.column.scores[row])),
      html("td", {}, result.output?.slice(0, 200)),
      html("td", { class: "muted" }, result.reference?.slice(0, 200)),
    );
    return line;
  }
}

const spelt = (value, indent) => (typeof value === "string" ? value : JSON.stringify(value, null, indent));

/** Titled blocks of text, side by side where there is room. */
function texts(titled) {
  const given = Object.entries(titled).filter(([, text]) => text != null);
  const block = ([title, text]) => html("div", {}, html("h3", {}, title), html("pre", {}, spelt(text, 2)));
  return given.length > 0 && html("div", { class: "texts" }, given.map(block));
}

const errorText = (error) => error && [error.kind, error.message].filter(Boolean).join(": ");

function graderDetails([name, { status, score, threshold, error, reason, logs, input, reference, details, parts }]) {
  return html(
    "div",
    { class: `grader ${status}` },
    html(
      "p",
      {},
      html("strong", {}, name),
      badge(status),
      score != null && html("span", { title: score }, brief(score)),
      threshold != null && muted(`passes at ${threshold}`),
    ),
    texts({ Input: input, Reference: reference }),
    texts({ Error: errorText(error), Reason: reason, Logs: logs || null, Details: details }),
    Object.entries(parts ?? {}).map(graderDetails),
  );
}

function details({ output, reference, error, graders, fields, audit }, id) {
  const facts = [
    ["id", id],
    ...Object.entries(fields ?? {}),
    ["item hash", audit?.item],
    ["sample hash", audit?.sample],
  ];
  const fact = ([name, value]) =>
    value != null && html("span", {}, html("bdi", {}, name), ": ", html("bdi", {}, spelt(value)));
  const reached = Object.entries(graders);
  return [
    texts({ Output: output, Reference: reference, Error: reached.length ? null : errorText(error) }),
    reached.map(graderDetails),
    html("p", { class: "legend" }, facts.map(fact)),
  ];
}
