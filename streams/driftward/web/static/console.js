// Pages are drawn on the server. This keeps them fresh, and sends their forms to the API.

const SECONDS_BETWEEN_LOOKS = 5;
const FOCUSABLE = "a, button, input, [tabindex]";

// What the server last sent for each live region, so that an unchanged one is left alone.
const sent = new Map([...document.querySelectorAll("[data-live]")].map((r) => [r.id, r.innerHTML]));
let loading = null;

async function refresh() {
  loading?.abort();
  const own = (loading = new AbortController());
  try {
    const response = await fetch(location.href, { signal: own.signal });
    if (response.status === 401) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    page.querySelectorAll("[data-live]").forEach(swapIn);
    document.getElementById("stale").hidden = true;
    document.dispatchEvent(new Event("refreshed"));
  } catch {
    if (!own.signal.aborted) document.getElementById("stale").hidden = false;
  } finally {
    if (loading === own) loading = null;
  }
}

function swapIn(fresh) {
  const region = document.getElementById(fresh.id);
  if (!region || sent.get(fresh.id) === fresh.innerHTML) return;
  sent.set(fresh.id, fresh.innerHTML);
  const focused = [...region.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  const scrolled = [...region.querySelectorAll(".scroll")].map((table) => table.scrollLeft);
  region.replaceChildren(...fresh.childNodes);
  region.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
  region.querySelectorAll(".scroll").forEach((table, at) => (table.scrollLeft = scrolled[at] ?? 0));
}

function bodyOf(form, action) {
  const fields = Object.fromEntries(new FormData(form));
  const { by, reason, verdict } = fields;
  switch (action.split("/").pop()) {
    case "ack":
      return { by, note: reason };
    case "snooze":
      return { by, note: reason, hours: Number(fields.hours) };
    case "resolve":
      return { by, reason, verdict, new_baseline: "new_baseline" in fields };
    default:
      return fields;
  }
}

async function post(event) {
  event.preventDefault();
  const form = event.target;
  const action = event.submitter?.getAttribute("formaction") ?? form.dataset.post;
  const body = bodyOf(form, action);
  const problem = form.querySelector(".problem") ?? document.getElementById("stale");
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(action, { method: "POST", headers, body: JSON.stringify(body) });
    if (response.ok) {
      if (body.by) localStorage.reviewer = body.by;
      form.reset();
      return location.reload();
    }
    problem.textContent = (await response.json()).detail;
  } catch {
    problem.textContent = "The server did not answer. Try again.";
  }
  problem.hidden = false;
  form.ariaBusy = null;
}

// A slider runs from a hundredth to a hundred times the configured cost.
function wireCost(cost) {
  const [amount, slider] = cost.querySelectorAll("input");
  const usual = Number(slider.dataset.usual);
  const follow = () => {
    slider.value = Math.max(Math.log10(amount.value / usual), slider.min);
    slider.ariaValueText = amount.value;
  };
  follow();
  amount.addEventListener("input", follow);
  slider.addEventListener("input", () => {
    const power = slider.valueAsNumber;
    const chosen = power ? Number((usual * 10 ** power).toPrecision(2)) : usual;
    slider.ariaValueText = amount.value = Math.min(chosen, amount.max);
  });
}

function wireCosts(form) {
  let pending;
  form.querySelectorAll(".cost").forEach(wireCost);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    pending ??= setTimeout(() => {
      pending = null;
      if (!form.checkValidity()) return;
      const address = new URL(location.href);
      for (const [name, value] of new FormData(form)) address.searchParams.set(name, value);
      history.replaceState(null, "", address);
      refresh();
    }, 150);
  });
}

document.querySelectorAll("[data-costs]").forEach(wireCosts);
document.querySelectorAll("[data-post]").forEach((form) => form.addEventListener("submit", post));
document.querySelectorAll("[name=by]").forEach((name) => (name.value ||= localStorage.reviewer ?? ""));
if (sent.size) {
  const look = () => document.hidden || loading || refresh();
  setInterval(look, 1000 * SECONDS_BETWEEN_LOOKS);
  document.addEventListener("visibilitychange", look);
}
