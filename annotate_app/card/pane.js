// The pane that holds a sentence. It stays in view above the buttons, so it has a greatest height.
// A sentence that is too long for it gets smaller type, and then scrolls with its marks in view.
import { fill, h } from "./dom.js";

const SIZES = ["large", "medium", "small"];

const overflows = (pane) => pane.scrollHeight > pane.clientHeight + 1;

/** Shows a sentence in a pane. It is fitted before the next frame, when the pane is on the page. */
export function showIn(pane, content, t) {
  fill(pane, content);
  pane.dataset.size = SIZES[0];
  requestAnimationFrame(() => {
    if (pane.contains(content)) fit(pane, t);
  });
  return pane;
}

function fit(pane, t) {
  for (const size of SIZES) {
    pane.dataset.size = size;
    if (!overflows(pane)) break;
  }
  const marks = [...pane.querySelectorAll("mark")];
  const middle = pane.querySelector(".middle");
  if (middle && extent(marks).height > pane.clientHeight) fold(pane, middle, t);
  sayIfItScrolls(pane, t);
  if (overflows(pane)) centre(pane, marks);
}

function sayIfItScrolls(pane, t) {
  const caption = pane.previousElementSibling;
  caption.dataset.more = overflows(pane) ? t("scroll_for_more") : "";
}

/** The mentions are too far apart to be seen together, so a button stands for what is between. */
function fold(pane, middle, t) {
  const onclick = () => {
    middle.hidden = false;
    button.remove();
    sayIfItScrolls(pane, t);
  };
  const button = h("button.unfold", { onclick, "aria-label": t("unfold") });
  middle.hidden = true;
  middle.before(button);
}

function extent(elements) {
  const top = elements[0].getBoundingClientRect().top;
  return { top, height: elements[elements.length - 1].getBoundingClientRect().bottom - top };
}

/** Scrolls a pane, and not the page, until these elements are in its middle. */
export function centre(pane, elements) {
  const { top, height } = extent(elements);
  const above = Math.max(0, (pane.clientHeight - height) / 2);
  pane.scrollTop += top - pane.getBoundingClientRect().top - above;
}
