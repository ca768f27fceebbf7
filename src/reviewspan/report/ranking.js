// The ranked aspects, and what opens under one of them.

const RANKING_STEP = 15;
const ROW_OPINIONS = 3;
const CHIP_OPINIONS = 8;

let openAspect = null; // stays open while the filters change

/** Completes "share of reviews ...". */
function subject({ tone }, what) {
  const verb = {
    complaint: "that complain about ",
    praise: "that praise ",
    other: "that mention ",
  };
  return el("span", {}, verb[tone], words(what));
}

function ranking(selection) {
  const { view, mentions } = selection;
  const rows = ranked(mentions, aspectOf, view.kind).filter((row) => row.count);
  if (!rows.length) {
    const others = VIEWS.filter(({ kind }) => countReviews(mentions, kind)).map(({ name }) => name);
    const advice = others.length
      ? `Nothing here; look under ${others[0]}.`
      : "No topic or opinion matches.";
    return el("p.empty", {}, advice);
  }
  // Complaints and praise share a scale, so their bars can be compared.
  const sides = hasPolarity ? VIEWS.slice(0, 2) : [view];
  const longest = (most, row) =>
    Math.max(most, ...sides.map((s) => countReviews(row.mentions, s.kind)));
  const full = rows.reduce(longest, 1);
  const item = (row) => aspectItem(selection, row, sides, full);
  const hint = el("p.quiet", {}, "Select a row to read the reviews.");
  return el("div", {}, hint, paged(el("ol.aspects"), rows, RANKING_STEP, item));
}

function aspectItem(selection, row, sides, full) {
  const { view } = selection;
  const figure = ({ kind, tone }) => {
    const count = countReviews(row.mentions, kind);
    const noun = { complaint: count === 1 ? "complaint" : "complaints", praise: "praise" }[tone];
    const label = el(
      "span",
      {},
      el("b", {}, number(count)),
      ` ${noun ?? (count === 1 ? "review" : "reviews")}`,
    );
    return el(
      kind === view.kind || view.kind === null ? "span.side" : "span.side.quiet",
      {},
      label,
      bar(tone, count / full),
    );
  };
  const opinions = commonestOpinions(row.mentions, view.kind).slice(0, ROW_OPINIONS);
  const summary = el(
    "summary",
    {},
    el(
      "span.what",
      {},
      el(row.key === facts.general ? "i.name" : "span.name", {}, words(facts.aspects[row.key])),
      view.kind === null && el("span.quiet", {}, ` in ${counted(row.count, "review")}`),
      el(
        "span.opinions.quiet",
        {},
        opinions.flatMap((o, n) => [n > 0 && ", ", opinionLabel(o)]),
      ),
    ),
    el("span.sides", {}, sides.map(figure)),
  );
  const details = el("details", { name: "aspect" }, summary);
  const fill = () => {
    if (details.children.length === 1) details.append(aspectDetail(selection, row));
  };
  summary.onclick = () => {
    openAspect = details.open ? null : row.key;
    fill();
    // Closing the row above may have moved this one off the screen.
    requestAnimationFrame(() => summary.scrollIntoView({ block: "nearest" }));
  };
  if (row.key === openAspect) {
    fill();
    details.open = true;
  }
  return el("li", {}, details);
}

const opinionLabel = ({ key, count }) =>
  el("span.phrase", {}, words(facts.opinions[key]), `\u00a0(${number(count)})`);

function aspectDetail(selection, row) {
  const { view } = selection;
  const mentions = ofKind(row.mentions, view.kind);
  const reviews = el("div", {}, quoteList(mentions));
  const chip = (label, own) => {
    const node = button(
      ".chip",
      () => {
        for (const other of chips) other.ariaPressed = other === node;
        reviews.replaceChildren(quoteList(own));
      },
      label,
    );
    node.ariaPressed = own === mentions;
    return node;
  };
  const opinions = commonestOpinions(mentions, null).slice(0, CHIP_OPINIONS);
  const chips = [chip("All", mentions), ...opinions.map((o) => chip(opinionLabel(o), o.mentions))];
  const about = row.key === facts.general ? "things in general" : `“${facts.aspects[row.key]}”`;
  return el(
    "div.detail",
    {},
    opinions.length > 1 && el("div.chips", { role: "group", ariaLabel: "Opinions" }, chips),
    reviews,
    el(
      "div.charts",
      {},
      charts(selection, reviewsOf(mentions), () => subject(view, about)),
    ),
    facts.merged[row.key] && el("p.quiet", {}, "Counted together: ", mergedSpellings(row.key)),
  );
}

const mergedSpellings = (aspect) =>
  facts.merged[aspect].flatMap(([spelling, count], n) => [
    n > 0 && ", ",
    words(spelling),
    `\u00a0(${number(count)}×)`,
  ]);
