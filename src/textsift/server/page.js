"use strict";

const byId = (id) => document.getElementById(id);
const MOST_BARS = 8;
let model;
let latest = 0;
let timer;

// Strings become text nodes, never markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

async function ask(path, body, type = "application/json") {
  const headers = { "Content-Type": type };
  if (byId("token").value) headers.Authorization = `Bearer ${byId("token").value}`;
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body });
  byId("login").hidden = response.status !== 401;
  if (!response.ok) throw new Error(response.status === 401 ? "" : (await response.json()).detail);
  return response;
}

async function showingProblems(work) {
  try {
    await work();
    byId("problem").textContent = "";
  } catch (error) {
    byId("problem").textContent = error.message;
  }
}

async function firstResult(path, request) {
  return (await (await ask(path, JSON.stringify(request))).json()).results[0];
}

function bars(result) {
  const shares = Object.entries(result).filter(([name]) => name.startsWith("p_"));
  return shares.sort((a, b) => b[1] - a[1]).slice(0, MOST_BARS).map(([name, share]) => {
    const bar = make("i", "");
    bar.style.width = `${100 * share}%`;
    return make("div", "share", make("bdi", "", name.slice(2)), make("span", "", bar), make("span", "", `${(100 * share).toFixed(1)}%`));
  });
}

function evidence(why) {
  const characters = Array.from(why.text); // Offsets count code points.
  const peak = why.words.reduce((most, word) => Math.max(most, Math.abs(word.weight)), 1e-9);
  const quote = make("blockquote", "");
  let done = 0;
  for (const word of why.words.filter((word) => Math.abs(word.weight) > 0.08 * peak)) {
    if (word.start < done) continue;
    const mark = make("mark", "", characters.slice(word.start, word.end).join(""));
    mark.style.background = `rgba(${word.weight > 0 ? "37,99,201" : "224,112,26"},${(0.6 * Math.abs(word.weight)) / peak})`;
    quote.append(characters.slice(done, word.start).join(""), mark);
    done = word.end;
  }
  quote.append(characters.slice(done).join(""));
  quote.dir = "auto";
  const key = why.label === null ? "Blue words raise it, and orange ones lower it." : `Blue words speak for ${why.label}, and orange ones against.`;
  return [quote, make("p", "note", why.known ? key : "The model knows nothing in this text.")];
}

function headline(result) {
  const answer = result.prediction;
  const amount = (value) => Number(value.toPrecision(4));
  let text = Array.isArray(answer) ? answer.join(", ") || "No label" : String(answer);
  if (model.task === "regression") {
    text = amount(answer) + (result.low === null ? "" : ` (${amount(result.low)} to ${amount(result.high)})`);
  }
  const doubtful = result.review_labels?.length ? `: ${result.review_labels.join(", ")}` : "";
  const badge = (result.band ?? (result.needs_review ? "needs review" : "")) + doubtful;
  return make("h2", "", make("bdi", "", text), ...(badge ? [make("span", "badge", badge)] : []));
}

function tags(result) {
  const tokens = result.tokens.map((token, at) => {
    const tag = make("small", "", `${result.prediction[at]} ${Math.round(100 * result.confidence[at])}%`);
    return make("span", "token", token, tag);
  });
  const sentence = make("p", "", ...tokens);
  sentence.dir = "auto";
  return [sentence];
}

async function update() {
  const turn = ++latest;
  const fields = [...byId("fields").querySelectorAll("[name]")];
  let parts = [];
  if (fields.some((field) => field.value.trim())) {
    const rows = [Object.fromEntries(fields.map((field) => [field.name, field.value]))];
    if (model.task === "tagging") {
      parts = tags(await firstResult("predict", { texts: [fields[0].value] }));
    } else {
      const [result, why] = await Promise.all([
        firstResult("predict", { rows, probabilities: model.labels.length > 0 }),
        firstResult("explain", { rows }),
      ]);
      parts = [headline(result), ...bars(result), ...(why.text.trim() ? evidence(why) : [])];
    }
  }
  if (turn === latest) byId("answer").replaceChildren(...parts);
}

async function label(file) {
  if (file.size > model.limits.body) {
    throw new Error(`The file is over this server's limit of ${model.limits.body.toLocaleString()} bytes.`);
  }
  const response = await ask(`label?name=${encodeURIComponent(file.name)}`, file, "application/octet-stream");
  const link = make("a", "");
  link.href = URL.createObjectURL(await response.blob());
  link.download = `${file.name.replace(/\.[^.]*$/, "")}-${response.headers.get("Content-Disposition").split('"')[1]}`;
  link.click();
  URL.revokeObjectURL(link.href);
  byId("status").textContent = `Downloaded ${link.download}. Drop or choose another`;
}

async function start() {
  model = await (await ask("model")).json();
  byId("about").textContent = `A ${model.task} model (${model.model}), trained on ${model.rows.toLocaleString()} rows.`;
  const { text, numbers, categories } = model.inputs;
  const alone = text.length === 1 && !numbers.length && !categories.length;
  byId("fields").replaceChildren(...[...text, ...numbers, ...categories].map((name) => {
    const field = make(text.includes(name) ? "textarea" : "input", "");
    Object.assign(field, { name, dir: "auto", rows: 4 });
    return make("label", "", alone ? "Type a text" : name, field);
  }));
  byId("work").hidden = false;
  byId("fields").querySelector("[name]").focus();
}

byId("fields").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => showingProblems(update), 120);
});
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  showingProblems(start);
});
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await showingProblems(() => label(target.files[0]));
  target.value = "";
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", kind === "dragover");
    if (kind === "drop") showingProblems(() => label(event.dataTransfer.files[0]));
  });
}
showingProblems(start);
