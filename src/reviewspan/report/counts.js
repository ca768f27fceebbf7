// The data and all counting. Reviews and mentions are numbers; lists of them stay in review order.

async function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const NOTHING = -1;
const facts = await unpack("facts-data");
const { aspectOf, kindOf, opinionOf, hasPolarity } = facts;
const asDimension = ([name, values, ofReview]) => ({ name, values, ofReview });
const groups = facts.groups.map(asDimension);
const periods = facts.periods && asDimension(facts.periods);

const allReviews = facts.mentionCounts.map((_, review) => review);
const reviewOf = allReviews.flatMap((review) => Array(facts.mentionCounts[review]).fill(review));
const firstMentionOf = [0];
for (const count of facts.mentionCounts) firstMentionOf.push(firstMentionOf.at(-1) + count);

function mentionsIn(reviews) {
  const mentions = [];
  for (const review of reviews) {
    for (let m = firstMentionOf[review]; m < firstMentionOf[review + 1]; m++) mentions.push(m);
  }
  return mentions;
}

const reviewsOf = (mentions) =>
  mentions.map((m) => reviewOf[m]).filter((review, n, all) => review !== all[n - 1]);

/** A null kind stands for every kind. */
const ofKind = (mentions, kind) => mentions.filter((m) => kind === null || kindOf[m] === kind);
const countReviews = (mentions, kind) => reviewsOf(ofKind(mentions, kind)).length;

function groupBy(items, keyOf) {
  const lists = new Map();
  for (const item of items) {
    const key = keyOf[item];
    if (lists.has(key)) lists.get(key).push(item);
    else lists.set(key, [item]);
  }
  return lists;
}

/** The values that `keyOf` gives the mentions, ranked by their reviews of one kind. */
function ranked(mentions, keyOf, kind) {
  return [...groupBy(mentions, keyOf)]
    .map(([key, own]) => ({ key, mentions: own, count: countReviews(own, kind) }))
    .filter(({ key }) => key !== NOTHING)
    .sort((a, b) => b.count - a.count || a.key - b.key);
}

const commonestOpinions = (mentions, kind) => ranked(ofKind(mentions, kind), opinionOf, null);

/** For each value of a dimension: its reviews in `scope`, and how many of them are `hits`. */
function shares(dimension, scope, hits) {
  const rows = dimension.values.map((label, value) => ({ value, label, total: 0, count: 0 }));
  for (const [reviews, field] of [
    [scope, "total"],
    [hits, "count"],
  ]) {
    for (const review of reviews) {
      if (dimension.ofReview[review] !== NOTHING) rows[dimension.ofReview[review]][field]++;
    }
  }
  return rows.map((row) => ({ ...row, share: row.total && row.count / row.total }));
}

// Search ignores case and accents, and finds the starts of words: "ac" does not find "beach".
const searchable = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
const spellingsOf = (aspect) => (facts.merged[aspect] ?? []).map(([spelling]) => spelling);
const aspectTexts = facts.aspects.map((name, n) =>
  searchable([name, ...spellingsOf(n)].join("\n")),
);
const opinionTexts = facts.opinions.map(searchable);

function searchPatterns(query) {
  return (searchable(query).match(/\S+/g) ?? []).map((word) => {
    const wordStart = /^[a-z0-9]/.test(word) ? "\\b" : "";
    return new RegExp(wordStart + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  });
}

/** The mentions in whose aspect or opinion every pattern is found. */
function matching(mentions, patterns) {
  return patterns.reduce((left, pattern) => {
    const inAspect = aspectTexts.map((text) => pattern.test(text));
    const inOpinion = opinionTexts.map((text) => pattern.test(text));
    return left.filter((m) => inAspect[aspectOf[m]] || inOpinion[opinionOf[m]]);
  }, mentions);
}

// What the aspects can be ranked by.
const VIEWS = hasPolarity
  ? [
      { kind: 0, tone: "complaint", name: "Complaints", title: "Most complained about" },
      { kind: 1, tone: "praise", name: "Praise", title: "Most praised" },
      { kind: null, tone: "other", name: "Mentions", title: "Most mentioned" },
    ]
  : (facts.kinds.length ? facts.kinds : ["Terms"]).map((label, kind) => {
      const name = capitalised(label.toLowerCase());
      return { kind, tone: "other", name, title: `Commonest terms: ${name.toLowerCase()}` };
    });
