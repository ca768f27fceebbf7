// Building the page. Strings only ever become text nodes, so a review cannot become markup.

const byId = (id) => document.getElementById(id);

/** An element from "tag.class.class", its properties and its children. Falsy children vanish. */
function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const button = (classes, onclick, ...children) =>
  el(`button${classes}`, { type: "button", onclick }, ...children);

/** Guests' own words, which may run right to left. */
const words = (text) => el("bdi", { translate: false }, text);

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/** A bar that fills `share` of its track along `side`. */
function bar(tone, share, side = "width") {
  const fill = el(`span.fill.${tone}`);
  fill.style[side] = `${100 * share}%`;
  return el("span.track", {}, share > 0 && fill);
}

/** Puts `step` items in `list`, and more at each press of a button under it. */
function paged(list, items, step, render, onShown = () => {}) {
  const more = button(".link.more", () => {
    const firstNew = list.children.length;
    showMore();
    // Keyboard users go on from the first new item.
    const item = list.children[firstNew];
    (item.querySelector("button") ?? Object.assign(item, { tabIndex: -1 })).focus();
  });
  function showMore() {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + step).map(render));
    const left = items.length - list.children.length;
    more.hidden = left === 0;
    more.textContent = left > step ? `Show more (${number(left)} left)` : `Show ${left} more`;
    onShown(list.children.length);
  }
  showMore();
  return el("div", {}, list, more);
}
