// Shows the whole of a record: its key, its value and its headers, each as JSON, text or hexadecimal.
import { notify } from "../dialog.js";
import { html, nothing } from "../html.js";
import { redraw } from "../screen.js";
import { plain, preview, toArray } from "./bytes.js";
import { count, counted, size } from "./format.js";
import { button, card, table } from "./widgets.js";

// A browser needs seconds to lay out megabytes, so more than this is shown only on request.
const FIRST_CHARS = 20_000;
const FIRST_HEADERS = 200;
const MAX_INDENT = 40;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

function isJson(bytes) {
  if (typeof bytes !== "string" || !/^\s*[{[]/.test(bytes)) return false;
  try {
    JSON.parse(bytes);
    return true;
  } catch {
    return false;
  }
}

/** Only changes the space between tokens. Parsing and printing would round long numbers, and drop repeated names. */
function indentJson(text) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  const place = (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    if (token === ",") return token + newLine();
    return token === ":" ? ": " : token;
  };
  return text.match(JSON_TOKEN).map(place).join("");
}

function hexLines(array) {
  const digits = Array.from(array, (byte, at) => byte.toString(16).padStart(2, "0") + (at % 16 === 15 ? "\n" : " "));
  return digits.join("").trimEnd();
}

const WRITERS = {
  JSON: indentJson,
  Text: (bytes) => (bytes.hex ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(toArray(bytes)) : bytes),
  Hex: (bytes) => hexLines(toArray(bytes)),
};

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    notify("success", "Copied.");
  } catch (error) {
    const reason = isSecureContext ? error.message : "Browsers allow that only over HTTPS or on localhost.";
    notify("warning", `Nothing was copied. ${reason} Select the text, or download it.`);
  }
}

function download(bytes, fileName) {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([toArray(bytes)], { type: "application/octet-stream" }));
  anchor.download = fileName;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** Shows one run of bytes, and remembers the form that the operator chose. */
class BytesViewer {
  #form;
  #showsAll = false;
  #written;

  #write(bytes) {
    const source = bytes.hex ?? bytes;
    if (this.#written?.source !== source || this.#written.chosen !== this.#form) {
      const forms = isJson(bytes) ? ["JSON", "Text", "Hex"] : ["Text", "Hex"];
      const usual = bytes.hex ? "Hex" : forms[0];
      const form = forms.includes(this.#form) ? this.#form : usual;
      this.#written = {
        source,
        chosen: this.#form,
        forms,
        form,
        text: WRITERS[form](bytes),
        length: toArray(bytes).length,
      };
    }
    return this.#written;
  }

  #choose(form, showsAll) {
    this.#form = form;
    this.#showsAll = showsAll;
    redraw();
  }

  draw(name, bytes, fileName) {
    if (bytes === null || bytes === "")
      return html`<div role="group" aria-label=${name}><h3>${name}</h3>${preview(bytes)}</div>`;
    const { forms, form, text, length } = this.#write(bytes);
    const isCut = !this.#showsAll && text.length > FIRST_CHARS;
    const formButton = (each) =>
      html`<button type="button" aria-pressed=${each === form} @click=${() => this.#choose(each, false)}>${each}</button>`;
    return html`
      <div role="group" aria-label=${name}>
        <div class="toolbar">
          <h3>${name} <small>${counted(length, "byte")}${bytes.hex ? ", binary" : ""}</small></h3>
          <span class="choices">${forms.map(formButton)}</span>
          ${button("Copy", () => copy(text))}
          ${button("Download", () => download(bytes, fileName))}
        </div>
        <pre tabindex="0">${plain(isCut ? text.slice(0, FIRST_CHARS) : text)}</pre>
        ${isCut ? button(`Show all ${count(text.length)} characters`, () => this.#choose(form, true)) : nothing}
      </div>
    `;
  }
}

/** Returns the function that draws a record's content. Downloads are named after `fileName`. */
export function contentViewer() {
  const [key, value] = [new BytesViewer(), new BytesViewer()];
  let opened;
  let headerLimit = FIRST_HEADERS;

  const openHeader = (index) => {
    opened = { index, viewer: new BytesViewer() };
    redraw();
  };
  const showAllHeaders = () => {
    headerLimit = Number.POSITIVE_INFINITY;
    redraw();
  };
  const headerTable = (headers) =>
    table({
      rows: headers.slice(0, headerLimit),
      empty: "None",
      columns: [
        { name: "Name", width: "30%", cell: (header) => preview(header.name) },
        { name: "Value", cell: (header) => preview(header.value) },
        {
          name: "Whole value",
          width: "7em",
          cell: (_, index) => button("Open", () => openHeader(index)),
        },
      ],
    });

  return (record, fileName) => {
    if (record.omittedBytes) {
      return card(
        "Content",
        html`<p>The record has ${size(record.omittedBytes)}, which is too much for the HTTP API on this broker's heap. Read it with a Kafka client.</p>`,
      );
    }
    const header = opened && record.headers[opened.index];
    return card(
      "Content",
      html`
        ${key.draw("Key", record.key, `${fileName}.key`)} ${value.draw("Value", record.value, `${fileName}.value`)}
        <h3>Headers</h3>
        ${headerTable(record.headers)}
        ${record.headers.length > headerLimit ? button(`Show all ${count(record.headers.length)} headers`, showAllHeaders) : nothing}
        ${header ? opened.viewer.draw(`Header ${opened.index + 1}`, header.value, `${fileName}.header`) : nothing}
      `,
    );
  };
}
