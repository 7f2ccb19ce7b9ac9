"use strict";
// Every text enters the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);
const { comparison, items, wrong, pictures, grids } = JSON.parse(byId("data").textContent);
const datasets = Object.keys(comparison.datasets);
const runs = comparison.datasets[datasets[0]].runs.map((standing) => standing.run);
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const COSTS = {
  tokens: (run) => run.input_tokens + run.output_tokens,
  "uncached tokens": (run) => run.input_tokens - run.cached_tokens + run.output_tokens,
  "output tokens": (run) => run.output_tokens,
  calls: (run) => run.calls,
  seconds: (run) => run.seconds,
};

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("chart").namespaceURI, tag), attributes, children);

function offer(id, choices, none) {
  if (none) byId(id).append(new Option(none, ""));
  byId(id).append(...choices.map((choice) => new Option(choice, choice)));
}

function drawChart() {
  const dataset = comparison.datasets[byId("chart-dataset").value];
  const cost = COSTS[byId("cost").value];
  const most = Math.max(...dataset.runs.map(cost)) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(most / 4));
  const step = magnitude * [1, 2, 5, 10].find((factor) => factor * magnitude * 4 >= most);
  const x = (value) => 55 + (value / (5 * step)) * 640;
  const y = (share) => 295 - share * 280;
  const marks = [
    svg("text", { x: 375, y: 335, "text-anchor": "middle" }, `${byId("cost").value} per item`),
    svg("text", { transform: "translate(14 155) rotate(-90)", "text-anchor": "middle" }, `${dataset.metric}, %`),
  ];
  for (let n = 0; n <= 5; n++) {
    marks.push(
      svg("line", { class: "grid", x1: x(0), x2: x(5 * step), y1: y(n / 5), y2: y(n / 5) }),
      svg("text", { x: 48, y: y(n / 5) + 4, "text-anchor": "end" }, String(n * 20)),
      svg("text", { x: x(n * step), y: 313, "text-anchor": "middle" }, (n * step).toLocaleString("en")),
    );
  }
  const labelled = [];
  dataset.runs.forEach((run, n) => {
    const [cx, cy, colour] = [x(cost(run)), y(run.score.value), COLOURS[n % COLOURS.length]];
    let labelY = cy + 4;
    while (labelled.some(([a, b]) => Math.abs(a - cx) < 110 && Math.abs(b - labelY) < 13)) {
      labelY += cy > 155 ? -13 : 13;
    }
    labelled.push([cx, labelY]);
    marks.push(
      svg("line", { x1: cx, x2: cx, y1: y(run.score.low), y2: y(run.score.high), stroke: colour }),
      svg("circle", { cx, cy, r: 5, fill: colour }, svg("title", {}, `${(run.score.value * 100).toFixed(1)}%`)),
      svg("text", { x: cx + 9, y: labelY, style: `fill: ${colour}` }, run.run),
    );
  });
  byId("chart").replaceChildren(...marks);
}

const badge = (attempt, n) => html("span", { class: `badge ${attempt.status}` }, `${runs[n]}: ${attempt.status}`);

function stage(step) {
  const tokens = step.usage.output_tokens + step.saved.output_tokens;
  const lines = Object.entries(step.output).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const heading = html("summary", {}, `${step.name} `, html("small", {}, `${step.seconds} s, ${tokens} tokens out`));
  return html("details", { class: "stage" }, heading, html("pre", {}, lines.join("\n")));
}

function gridTable(grid, number, cited) {
  const isCited = (row, col) => cited.some(([t, r, c]) => t === number && r === row && c === col);
  const columns = Array.from({ length: grid.n_cols }, (_, n) => html("th", {}, `c${n + 1}`));
  const rows = grid.rows.map((cells, n) =>
    html("tr", { class: n < grid.header_rows ? "header" : "" }, html("th", {}, `r${n + 1}`),
      ...cells.map(([text, col, rowspan, colspan, isDoubtful]) =>
        html("td", { rowspan, colspan, class: `${isCited(n + 1, col) ? "cited" : ""} ${isDoubtful ? "doubtful" : ""}` }, text))));
  const cut = rows.length < grid.n_rows ? `, the first ${rows.length} of ${grid.n_rows} rows` : "";
  return html("table", {}, html("caption", {}, `t${number}, page ${grid.page}${cut}`), html("tr", {}, html("th", {}), ...columns), ...rows);
}

function gridsRead(attempt) {
  const found = grids[attempt.grids];
  if (!found) return null;
  const legend = found.length ? "cited cells are marked, doubtful ones underlined" : "no table was found";
  return html("details", { class: "grids", open: "" }, html("summary", {}, "The grid as read ", html("small", {}, legend)),
    html("div", {}, ...found.map((grid, n) => gridTable(grid, n + 1, attempt.cited))));
}

function attemptParts(attempt, n) {
  const remarks = [
    attempt.score > 0 && attempt.score < 1 && `Partly right: ${(attempt.score * 100).toFixed(1)}%.`,
    attempt.pages.some((page) => page > 1) && `Saw pages ${attempt.pages.join(", ")}.`,
    attempt.judge && `Judge: ${attempt.judge}`,
    ...attempt.notes,
  ];
  return [
    html("h3", {}, badge(attempt, n)),
    html("pre", {}, attempt.error || attempt.prediction || "(empty)"),
    html("small", {}, remarks.filter(Boolean).join(" ")),
    gridsRead(attempt),
    ...attempt.steps.map(stage),
  ];
}

function itemBody(item) {
  const figures = item.pictures.map(({ key, page }) =>
    html("figure", {}, html("img", { src: pictures[key], alt: `Page ${page} of the source` }),
      html("figcaption", {}, `Page ${page}${item.evidence_pages.includes(page) ? ", holds evidence" : ""}`)));
  const gold = [html("h3", {}, "Gold"), html("pre", {}, item.gold.join("\n"))];
  return html("div", { class: "body" },
    html("div", { class: "pages" }, item.picture_error, ...figures),
    html("div", {}, html("small", {}, item.question.context), ...gold, ...item.runs.flatMap(attemptParts)));
}

const entries = items.map((item) => {
  const heading = html("summary", {}, ...item.runs.map(badge), html("b", {}, `${item.dataset} `), item.question.question);
  const node = html("details", { class: "item" }, heading);
  node.addEventListener("toggle", () => node.append(itemBody(item)), { once: true });
  const replies = item.runs.flatMap((attempt) => [attempt.prediction, attempt.error]);
  return { item, node, text: [item.question.question, ...item.gold, ...replies].join("\n").toLowerCase() };
});

function filter() {
  const [dataset, missed, solved, search] = ["dataset", "missed", "solved", "search"].map((id) => byId(id).value);
  for (const { item, node, text } of entries) {
    const status = (run) => item.runs[runs.indexOf(run)].status;
    node.hidden = !(
      (!dataset || item.dataset === dataset) &&
      (!missed || status(missed) !== "right") &&
      (!solved || status(solved) === "right") &&
      (!byId("errors").checked || (missed ? [missed] : runs).some((run) => status(run) === "error")) &&
      text.includes(search.toLowerCase())
    );
  }
  const shown = entries.filter(({ node }) => !node.hidden).length;
  const cut = wrong > items.length ? ` The runs missed ${wrong}; --report-items puts more in the report.` : "";
  byId("count").textContent = `${shown} of ${items.length} items.${cut}`;
}

offer("chart-dataset", datasets);
if (datasets.includes("all")) byId("chart-dataset").value = "all";
offer("cost", Object.keys(COSTS));
offer("dataset", [...new Set(items.map((item) => item.dataset))], "any");
offer("missed", runs, "any run");
offer("solved", runs, "any or none");
byId("items").append(...entries.map(({ node }) => node));
for (const id of ["chart-dataset", "cost"]) byId(id).addEventListener("input", drawChart);
for (const id of ["dataset", "missed", "solved", "errors", "search"]) byId(id).addEventListener("input", filter);
drawChart();
filter();
