// Elements are built from text nodes alone, so nothing in a user's file is ever read as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** <option>s from [value, text] pairs. */
export const choices = (pairs, chosen) =>
  pairs.map(([value, text]) => new Option(text, value, false, value === chosen));

export const counted = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;

/** An event handler that shows whatever goes wrong in `action`. */
export const attempt = (action) => async (event) => {
  $("problem").textContent = "";
  try {
    await action(event);
  } catch (error) {
    if (error.name === "AbortError") return;
    $("problem").textContent = error.message;
  }
};

/** Gives a new abort signal on each call, and aborts the one before: the latest request wins. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
