// Real reviews, with the terms that were counted highlighted.

const QUOTE_STEP = 5;
const LONG_QUOTE = 420; // characters; a longer review opens cut to the part that matters

const quotes = (await unpack("quotes-data")).map(([review, text, caption, offsets]) => ({
  review,
  text,
  caption,
  offsets,
}));

function quotesOf(reviews) {
  const wanted = new Set(reviews);
  return quotes.filter((quote) => wanted.has(quote.review));
}

/** The quoted reviews among those of `mentions`, and how many of all that is. */
function quoteList(mentions) {
  const byReview = groupBy(mentions, reviewOf);
  const held = quotesOf(byReview.keys());
  const tally = (shown) => {
    if (!held.length) return `This page quotes none of ${counted(byReview.size, "review")}.`;
    const limit =
      held.length < byReview.size ? ` This page holds the text of ${number(held.length)}.` : "";
    return `Showing ${number(shown)} of ${counted(byReview.size, "review")}.${limit}`;
  };
  return pagedQuotes(held, (quote) => byReview.get(quote.review), tally);
}

/** Search in the whole text, which the page has only of the reviews that it quotes. */
function textMatches({ scope, patterns }) {
  const held = quotesOf(scope);
  const found = held.filter((quote) => {
    quote.searchable ??= searchable(quote.text);
    return patterns.every((pattern) => pattern.test(quote.searchable));
  });
  if (!found.length) return [];
  const among = held.length < scope.length ? `, among the ${number(held.length)} quoted here` : "";
  const tally = (shown) =>
    `Showing ${number(shown)} of ${counted(found.length, "review")}${among}.`;
  return [
    el("h2", {}, "Reviews that contain these words"),
    pagedQuotes(found, (quote) => mentionsIn([quote.review]), tally),
  ];
}

function pagedQuotes(held, mentionsOf, tally) {
  const status = el("p.tally.quiet", { role: "status" });
  const item = (quote) => quoteItem(quote, mentionsOf(quote));
  const onShown = (shown) => (status.textContent = tally(shown));
  return el("div", {}, status, paged(el("ul.quotes"), held, QUOTE_STEP, item, onShown));
}

function quoteItem(quote, mentions) {
  const letters = Array.from(quote.text); // offsets count code points
  const marks = Array(letters.length).fill("");
  for (const m of mentions) {
    const [start, end, opinionStart, opinionEnd] = quote.offsets[m - firstMentionOf[quote.review]];
    const tone = (hasPolarity && ["complaint", "praise"][kindOf[m]]) || "other";
    if (opinionStart !== NOTHING) marks.fill(`mark.opinion.${tone}`, opinionStart, opinionEnd);
    if (start !== NOTHING) marks.fill("mark.aspect", start, end);
  }
  const from = Math.max(0, Math.min(marks.findIndex(Boolean) - 100, letters.length - LONG_QUOTE));
  const to = Math.min(letters.length, from + LONG_QUOTE);
  const text = el(
    "blockquote",
    { dir: "auto", translate: false, tabIndex: -1 },
    from > 0 && "… ",
    highlighted(letters, marks, from, to),
    to < letters.length && " …",
  );
  const whole = button(
    ".link",
    () => {
      text.replaceChildren(...highlighted(letters, marks, 0, letters.length));
      text.focus();
      whole.remove();
    },
    "Show the whole review",
  );
  const caption = quote.caption && el("p.quiet", {}, words(quote.caption));
  return el("li", {}, text, to - from < letters.length && whole, caption);
}

function highlighted(letters, marks, from, to) {
  const pieces = [];
  for (let start = from, end = from; start < to; start = end) {
    while (end < to && marks[end] === marks[start]) end++;
    const piece = letters.slice(start, end).join("");
    pieces.push(marks[start] ? el(marks[start], {}, piece) : piece);
  }
  return pieces;
}
