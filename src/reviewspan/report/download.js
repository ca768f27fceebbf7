// The table under the current search and filters, as a CSV file with the columns of --csv.

function csvCell(value) {
  if (typeof value === "number") return value;
  // A leading apostrophe keeps a spreadsheet from running a guest's words as a formula.
  const text = /^[\t\r]|^[\s\0]*[-=+@－＝＋＠]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function tableRows({ mentions, view }) {
  const judged = hasPolarity ? VIEWS.slice(0, 2) : [];
  const header = [
    hasPolarity ? "aspect" : "term",
    ...facts.kinds,
    "mentions",
    ...judged.map(({ kind }) => `commonest ${facts.kinds[kind]}`),
    "spellings",
  ];
  const opinions = (own, kind) =>
    commonestOpinions(own, kind)
      .slice(0, facts.topOpinions)
      .map(({ key, count }) => `${facts.opinions[key]} (${count})`)
      .join(", ");
  const rows = ranked(mentions, aspectOf, view.kind).map(({ key, mentions: own }) => [
    facts.aspects[key],
    ...[...facts.kinds.keys(), null].map((kind) => countReviews(own, kind)),
    ...judged.map(({ kind }) => opinions(own, kind)),
    spellingsOf(key).join(", "),
  ]);
  return [header, ...rows];
}

function downloadTable(selection) {
  const lines = tableRows(selection).map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Excel needs the byte-order mark to read UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  el("a", { href, download: "aspects.csv" }).click();
}
