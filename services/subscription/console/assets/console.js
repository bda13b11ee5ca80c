// Pages work without this. It asks before what cannot be undone, and keeps live pages current.

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const restMilliseconds = 2000;
const toggle = document.getElementById("live");
let paused = false;

function show(state) {
  toggle.textContent = toggle.dataset.state = state;
  toggle.title = paused ? "Resume updates" : "Pause updates";
}

// A part that the reader is using is left alone.
function isInUse(part) {
  const selection = getSelection();
  return part.querySelector(":focus-visible, :active, details[open]") || (!selection.isCollapsed && selection.containsNode(part, true));
}

async function update() {
  const response = await fetch(location.href);
  if (response.status >= 500) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.redirected || !fresh.getElementById("live")) {
    // It has become another page: the subscription is settled, say, or the session has ended.
    if (response.redirected) location.replace(response.url);
    else location.reload();
    return;
  }
  document.title = fresh.title;
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next && !next.isEqualNode(part) && !isInUse(part)) part.replaceWith(next);
  }
}

async function keepCurrent() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, restMilliseconds));
    if (paused || document.hidden) continue;
    const state = await update().then(() => "Live", () => "Offline");
    if (!paused) show(state);
  }
}

if (toggle) {
  toggle.hidden = false;
  toggle.addEventListener("click", () => show((paused = !paused) ? "Paused" : "Live"));
  show("Live");
  keepCurrent();
}
