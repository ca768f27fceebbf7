// The trend and the breakdowns. Both show shares, so a busy month or a big hotel is no worse for it.

const FEW_REVIEWS = 10;
const BREAKDOWN_STEP = 8;
const ROUND_SHARES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 1];

const outOf = ({ count, total }) => `${number(count)} of ${number(total)}`;
const isThin = (row) => row.total < FEW_REVIEWS;

/** The charts of `hits`, the reviews in the selection that `subject()` describes. */
function charts(selection, hits, subject) {
  const { view, scope } = selection;
  const section = (title, chart) =>
    el(
      "section.chart",
      {},
      el("h3", {}, title),
      el("p.quiet", {}, "Share of reviews ", subject()),
      chart,
    );
  const parts = groups.map((group) => {
    const rows = shares(group, scope, hits).filter((row) => row.total);
    const pick = (value) => selection.pick(group, value);
    return rows.length > 1 && section(`By ${group.name}`, breakdown(rows, view.tone, pick));
  });
  if (periods) {
    const rows = shares(periods, scope, hits).slice(selection.from, selection.to + 1);
    parts.unshift(rows.length > 1 && section(`By ${periods.name}`, trend(rows, view.tone)));
  }
  return parts.filter(Boolean);
}

/** The share at which a bar is full. A share of a handful of reviews does not set the scale. */
function fullShare(rows) {
  const highest = (some) => some.reduce((most, row) => Math.max(most, row.share), 0);
  const share = highest(rows.filter((row) => !isThin(row))) || highest(rows) || 1;
  return ROUND_SHARES.find((round) => round >= share);
}

function shareBar(row, tone, full, side) {
  return bar(isThin(row) ? `${tone}.thin` : tone, Math.min(1, row.share / full), side);
}

const thinNote = (rows) =>
  rows.some((row) => row.count && isThin(row)) &&
  el("p.quiet", {}, `Pale bars rest on fewer than ${FEW_REVIEWS} reviews.`);

function trend(rows, tone) {
  const full = fullShare(rows);
  const shareOf = (row) => (row.total ? percent(row.share) : "no reviews");
  const columns = rows.map((row) => {
    const title = `${row.label}: ${shareOf(row)} (${outOf(row)})`;
    return row.total
      ? Object.assign(shareBar(row, tone, full, "height"), { title })
      : el("span.track.gap", { title });
  });
  const tableRow = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  return el(
    "div",
    {},
    el(
      "div.trend",
      { role: "img", ariaLabel: "Bar chart; its numbers follow" },
      el("div.scale", {}, el("span", {}, percent(full)), el("span", {}, "0%")),
      el(rows.length > 60 ? "div.bars.dense" : "div.bars", {}, columns),
      el("div.ends", {}, el("span", {}, rows[0].label), el("span", {}, rows.at(-1).label)),
    ),
    thinNote(rows),
    rows.some((row) => !row.total) && el("p.quiet", {}, "Shaded gaps have no reviews."),
    el(
      "details",
      {},
      el("summary", {}, "Show the numbers"),
      el(
        "table",
        {},
        tableRow("th", [periods.name === "week" ? "week from" : periods.name, "reviews", "share"]),
        rows.map((row) => tableRow("td", [row.label, outOf(row), shareOf(row)])),
      ),
    ),
  );
}

function breakdown(rows, tone, pick) {
  rows.sort((a, b) => isThin(a) - isThin(b) || b.share - a.share || b.total - a.total);
  const full = fullShare(rows);
  const item = (row) =>
    el(
      "li",
      {},
      button(
        ".share",
        () => pick(row.value),
        el("span.name", {}, words(row.label)),
        el(
          "span.figure",
          {},
          el("b", {}, percent(row.share)),
          " ",
          el("span.quiet", {}, `(${outOf(row)})`),
        ),
        shareBar(row, tone, full),
      ),
    );
  return el("div", {}, paged(el("ul.breakdown"), rows, BREAKDOWN_STEP, item), thinNote(rows));
}
