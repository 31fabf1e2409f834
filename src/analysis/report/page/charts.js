// The histogram and the threshold curve. Each is drawn in a frame, again whenever its width changes.

const MARGIN = { left: 44, right: 12, top: 18, bottom: 22 };

/** `draw` gets functions that place a score and a height, and gives the marks. */
function chart({ label, scores, heights, nameHeight, draw }) {
  const holder = html("div", { class: "chart" });
  const [low, high, tallest] = [scores[0], scores.at(-1), heights.at(-1)];
  new ResizeObserver(
    ([
      {
        contentRect: { width, height },
      },
    ]) => {
      if (width === 0) return;
      const [across, down] = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
      // Halving keeps the widest range of scores finite.
      const x = (score) => MARGIN.left + across * (high > low ? (score / 2 - low / 2) / (high / 2 - low / 2) : 0.5);
      const y = (value) => MARGIN.top + down * (1 - value / tallest);
      const every = [1, 2, 4, 5, 10, 20, 50, 100].find((step) => scores.length / step < across / 44) ?? scores.length;
      const grid = heights.map((value) => [
        svg("line", { class: "grid", x1: MARGIN.left, x2: MARGIN.left + across, y1: y(value), y2: y(value) }),
        svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, nameHeight(value)),
      ]);
      const ticks = scores.filter((_, place) => place % every === 0);
      const axis = ticks.map((score) =>
        svg("text", { x: x(score), y: height - 4, "text-anchor": "middle" }, brief(score)),
      );
      const mark = (score, name, anchor = "middle") =>
        score != null &&
        score >= low &&
        score <= high && [
          svg("line", { class: "mark", x1: x(score), x2: x(score), y1: y(tallest) - 4, y2: y(0) }),
          svg(
            "text",
            { x: x(score), y: 9, "text-anchor": x(score) > width - 70 ? "end" : anchor },
            `${name} ${brief(score)}`,
          ),
        ];
      const target = (left, right, events) =>
        svg("rect", { class: "target", x: left, width: right - left, y: y(tallest), height: down, ...events });
      put(
        holder,
        svg("svg", { width, height, role: "img", "aria-label": label }, grid, axis, draw({ x, y, mark, target })),
      );
    },
  ).observe(holder);
  return holder;
}

function histogram({ histogram: { edges, passed, failed }, threshold, errored }, onPick) {
  const most = Math.max(1, ...passed.map((count, bar) => count + failed[bar]));
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((step) => step * 4 >= most);
  const resting = `Choose a bar to list its rows.${errored ? ` ${rows(errored)} erred, with no score to show.` : ""}`;
  const readout = html("p", { class: "readout muted" }, resting);
  const draw = ({ x, y, mark, target }) => [
    passed.map((passes, bar) => {
      const [low, high, fails] = [edges[bar], edges[bar + 1], failed[bar]];
      const [left, right] = low < high ? [x(low), x(high)] : [x(low) - 20, x(low) + 20];
      const part = (tone, below, count) => {
        const height = Math.max(1.5, y(0) - y(count));
        const shape = { x: left + 1, width: Math.max(1, right - left - 2), y: y(below) - height, height, rx: 1.5 };
        return count > 0 && svg("rect", { class: `bar ${tone}`, ...shape });
      };
      const range = `${brief(low)} to ${brief(high)}`;
      const events = {
        onpointerenter: () => put(readout, `Scores from ${range}: ${whole(passes)} passed, ${whole(fails)} failed`),
        onpointerleave: () => put(readout, resting),
        onclick: () => onPick(range, (score) => score >= low && (score < high || bar === passed.length - 1)),
      };
      return [part("fail", 0, fails), part("pass", fails, passes), target(left, right, events)];
    }),
    mark(threshold, "passes at"),
  ];
  const heights = Array.from({ length: Math.ceil(most / step) + 1 }, (_, line) => line * step);
  const nameHeight = (count) => count.toLocaleString("en-US", { notation: "compact" });
  return [chart({ label: "Histogram of scores", scores: edges, heights, nameHeight, draw }), readout];
}

const CURVES = [
  ["fail", "false passes", (point) => point.false_pass_rate],
  ["accent", "false fails", (point) => point.false_fail_rate],
  ["other", "kappa", (point) => point.kappa],
];

function thresholdCurve({ sweep, current, best }, edges) {
  const points = sweep.filter(({ threshold }) => threshold >= edges[0] && threshold <= edges.at(-1));
  const describe = (point) =>
    `${point.threshold == null ? "As graded" : `At ${brief(point.threshold)}`}: ` +
    `${counted(point.false_passes, "false pass", "false passes")}, ${counted(point.false_fails, "false fail", "false fails")}, ` +
    `${percent(point.agreement)} agreement, kappa ${fixed(point.kappa)}`;
  const readout = html("p", { class: "readout muted" }, describe(current));
  const draw = ({ x, y, mark, target }) => {
    const starts = points.map((_, place) => x(points[place - 1]?.threshold ?? edges[0]));
    // With few scores, a value holds all the way back to the score before.
    const line = (measure) => {
      const heights = points.map((point) => y(Math.max(0, measure(point) ?? 0)));
      const pieces = points.map(({ threshold }, place) =>
        points.length < 30 ? `V${heights[place]}H${x(threshold)}` : `L${x(threshold)} ${heights[place]}`,
      );
      return `M${starts[0]} ${heights[0]}${pieces.join("")}`;
    };
    const differs = best && best.threshold !== current.threshold;
    const [bestSide, currentSide] = best?.threshold > current.threshold ? ["start", "end"] : ["end", "start"];
    return [
      CURVES.map(
        ([tone, , measure]) =>
          points.some((point) => measure(point) != null) && svg("path", { class: `curve ${tone}`, d: line(measure) }),
      ),
      mark(current.threshold, best && !differs ? "now and best" : "now", differs ? currentSide : "middle"),
      differs && mark(best.threshold, "best", bestSide),
      points.map((point, place) =>
        target(starts[place], x(point.threshold), {
          onpointerenter: () => put(readout, describe(point)),
          onpointerleave: () => put(readout, describe(current)),
        }),
      ),
    ];
  };
  const frame = { scores: edges, heights: [0, 0.25, 0.5, 0.75, 1], nameHeight: (share) => `${share * 100}%` };
  return [chart({ label: "Mistakes and kappa at each threshold", ...frame, draw }), readout];
}
