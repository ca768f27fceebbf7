// The controls, and redrawing the page when one of them changes.

const TYPING_PAUSE = 150; // milliseconds

let view = VIEWS[0];

function addSelect(label, options) {
  const select = el("select", { onchange: draw });
  for (const [value, text] of options) select.append(el("option", { value }, text));
  byId("filters").append(el("label", {}, el("span", {}, label), select));
  return select;
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;
for (const group of groups) {
  const values = [...group.values.entries()].sort((a, b) => naturally(a[1], b[1]));
  group.select = addSelect(capitalised(group.name), [["", "All"], ...values]);
}
const [fromSelect, toSelect] = (
  periods
    ? [
        ["From", "Start"],
        ["To", "End"],
      ]
    : []
).map(([label, open]) =>
  addSelect(periods.name === "week" ? `${label} week of` : label, [
    ["", open],
    ...periods.values.entries(),
  ]),
);
const controls = [...byId("filters").querySelectorAll("input, select")];

/** What the controls select: `scope` is the filtered reviews, `mentions` what search finds in them. */
function currentSelection() {
  let scope = allReviews;
  for (const { select, ofReview } of groups.filter((group) => group.select.value)) {
    const value = Number(select.value);
    scope = scope.filter((review) => ofReview[review] === value);
  }
  const ends = [Number(fromSelect?.value || 0), Number(toSelect?.value || Infinity)];
  const [from, to] = [Math.min(...ends), Math.max(...ends)];
  if (fromSelect?.value || toSelect?.value) {
    scope = scope.filter(
      (review) => from <= periods.ofReview[review] && periods.ofReview[review] <= to,
    );
  }
  const query = byId("search").value.trim();
  const patterns = searchPatterns(query);
  return {
    view,
    scope,
    from,
    to,
    query,
    patterns,
    mentions: matching(mentionsIn(scope), patterns),
    pick,
  };
}

function pick(group, value) {
  group.select.value = value;
  draw();
  group.select.focus();
}

function summary({ scope, mentions, query }) {
  const all = counted(allReviews.length, "review");
  const parts = [scope.length < allReviews.length ? `${number(scope.length)} of ${all}` : all];
  const share = (kind) => percent(countReviews(mentions, kind) / scope.length);
  if (scope.length && hasPolarity) {
    const about = query ? `“${query}”` : "something";
    parts.push(`${share(0)} complain about ${about}, ${share(1)} praise ${query ? "it" : about}`);
  } else if (scope.length && query) {
    parts.push(`${share(null)} have a term that matches “${query}”`);
  }
  return `${parts.join(": ")}.`;
}

function draw() {
  const selection = currentSelection();
  const { mentions, query } = selection;
  byId("summary").textContent = summary(selection);
  byId("clear").hidden = !controls.some((control) => control.value);
  viewButtons.forEach((node, n) => (node.ariaPressed = VIEWS[n] === view));
  byId("ranking-title").textContent = view.title;
  byId("ranking").replaceChildren(ranking(selection));
  byId("text-matches").replaceChildren(...(query ? textMatches(selection) : []));
  const hits = reviewsOf(ofKind(mentions, view.kind));
  const about = () => subject(view, query ? `“${query}”` : "something");
  // Nearly every review mentions something, which makes no chart.
  const overview =
    hits.length && (query || view.tone !== "other") ? charts(selection, hits, about) : [];
  byId("overview").replaceChildren(...overview);
}

const viewButtons = VIEWS.map((chosen) =>
  button(
    `.${chosen.tone}`,
    () => {
      view = chosen;
      draw();
    },
    chosen.name,
  ),
);
byId("views").append(...viewButtons);

let typingTimer;
byId("search").oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(draw, TYPING_PAUSE);
};
byId("clear").onclick = () => {
  for (const control of controls) control.value = "";
  draw();
  viewButtons[VIEWS.indexOf(view)].focus();
};
byId("download").onclick = () => downloadTable(currentSelection());

const mergedAspects = Object.keys(facts.merged);
const mergedItem = (aspect) =>
  el("li", {}, el("b", {}, words(facts.aspects[aspect])), ": ", mergedSpellings(aspect));
byId("merged").hidden = !mergedAspects.length;
byId("merged").append(
  el("summary", {}, `Spellings that count together (${number(mergedAspects.length)})`),
  paged(el("ul"), mergedAspects, 50, mergedItem),
);

draw();
byId("plain").hidden = true;
byId("app").hidden = false;
