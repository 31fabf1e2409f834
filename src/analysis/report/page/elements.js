// Builds elements and words numbers. Strings only ever become text nodes, so no row can be markup.

const byId = (id) => document.getElementById(id);

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null) element.setAttribute(name, value);
  }
  return put(element, children);
}

/** Replaces an element's children, leaving out those that are null or false. */
function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const html = (tag, properties, ...children) => fill(document.createElement(tag), properties, children);
const svg = (tag, properties, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const whole = (number) => number.toLocaleString("en-US");
const counted = (number, one, many) => `${whole(number)} ${number === 1 ? one : many}`;
const rows = (number) => counted(number, "row", "rows");
const percent = (share) => (share == null ? "–" : `${(share * 100).toFixed(1)}%`);
const fixed = (number) => (number == null ? "–" : Math.abs(number) < 1e6 ? number.toFixed(3) : number.toExponential(1));
const brief = (number) => (Math.abs(number) < 1e6 ? String(+number.toPrecision(6)) : number.toExponential(1));

const muted = (...children) => html("span", { class: "muted" }, children);
const badge = (status) => html("span", { class: `badge ${status}` }, status);
const heading = (title, ...rest) => html("div", { class: "heading" }, html("h2", {}, title), rest);
const legend = (entries) =>
  html(
    "div",
    { class: "legend" },
    entries.map(([tone, name]) => html("span", { class: `dot ${tone}` }, name)),
  );

/** A bar that is split into passes, fails and errors. */
function stack({ passed, failed, errored }) {
  const shares = Object.entries({ pass: passed, fail: failed, error: errored }).filter(([, count]) => count > 0);
  return html(
    "div",
    { class: "stack" },
    shares.map(([tone, count]) => html("span", { class: tone, style: { flex: count } })),
  );
}

/** The JSON in a data block, which is gzip in base64. */
function unpack(block) {
  const text = atob(block.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}
