// Lets any module ask for the page to be drawn again, without knowing what is on it.
let drawing = () => {};
let isQueued = false;

export function setDrawing(draw) {
  drawing = draw;
}

export function redraw() {
  if (isQueued) return;
  isQueued = true;
  queueMicrotask(() => {
    isQueued = false;
    drawing();
  });
}
