
const LINE_HEIGHT = 20; // of a line that does not wrap, as in the style sheet
const WHOLE_UP_TO = 1500; // a longer diff draws only the lines in view
const TALLEST = 8e6; // browsers cannot scroll much further
const WIDEST = 4000;
const MOST_FILES = 2000;

// visible spells out the characters that could hide or reorder text.
function visible(text) {
  const shown = text.length > WIDEST ? `${text.slice(0, WIDEST)} … (+${text.length - WIDEST})` : text;
  return shown.replace(/\r$/, "␍").replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\p{Cf}\u2028\u2029]/gu,
    c => `⟨U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);
}

function fileName(header) {
  const both = header.slice("diff --git ".length);
  const second = both.slice((both.length + 1) >> 1);
  return both === `a${second.slice(1)} ${second}` ? second.slice(2) : both;
}

// parseDiff gives each line's text, kind and number in its file.
function parseDiff(patch) {
  const diff = { texts: [], kinds: [], numbers: [], files: [], added: 0, removed: 0 };
  let inHunk = false, before = 0, after = 0;
  for (let text of patch.replace(/\n$/, "").split("\n")) {
    let kind = "", number = 0;
    if (text.startsWith("diff --git ")) {
      [kind, text, inHunk] = ["file", fileName(text), false];
      diff.files.push(diff.texts.length);
    } else if (text.startsWith("@@")) {
      [before, after] = /-(\d+).*?\+(\d+)/.exec(text)?.slice(1).map(Number) ?? [0, 0];
      [kind, inHunk] = ["hunk", true];
    } else if (!inHunk || text[0] === "\\") {
      if (/^(index|---|\+\+\+) /.test(text)) continue;
      kind = "meta";
    } else if (text[0] === "-") {
      [kind, number] = ["removed", before++];
      diff.removed++;
    } else if (text[0] === "+") {
      [kind, number] = ["added", after++];
      diff.added++;
    } else {
      number = after++;
      before++;
    }
    diff.texts.push(text);
    diff.kinds.push(kind);
    diff.numbers.push(number);
  }
  return diff;
}

customElements.define("diff-view", class extends HTMLElement {
  async connectedCallback() {
    if (this.diff) return;
    this.replaceChildren(paragraph("…"));
    try {
      const response = await api("diff", { from: this.dataset.from ?? "", to: this.dataset.to });
      this.show(parseDiff(await response.text()), response.headers.get("Autosure-Whole"));
    } catch (error) {
      this.replaceChildren(paragraph(error instanceof Refusal ? error.message : words("no-diff")));
    }
  }

  show(diff, whole) {
    this.diff = diff;
    this.replaceChildren($("#diff").content.cloneNode(true));
    $(".files", this).textContent = diff.files.length;
    $(".added", this).textContent = `+${diff.added}`;
    $(".removed", this).textContent = `−${diff.removed}`;
    $(".diff-cut", this).hidden = !whole;
    $(".diff-cut code", this).textContent = whole;
    [this.scroller, this.lines] = [$(".diff-lines", this), $(".diff-window", this)];
    this.long = diff.texts.length > WHOLE_UP_TO;
    // Each line of a long diff gets the same stretch of the scroll bar, however it wraps.
    this.step = Math.min(LINE_HEIGHT, TALLEST / diff.texts.length);

    const files = $("select", this), listed = diff.files.slice(0, MOST_FILES);
    files.append(...listed.map(at => new Option(visible(diff.texts[at]), at)));
    files.onchange = () => this.scroller.scrollTop = this.topOf(Number(files.value));
    this.scroller.onscroll = () => {
      if (this.long) this.drawInView();
      files.selectedIndex = listed.findLastIndex(at => this.topOf(at) <= this.scroller.scrollTop + 2);
    };
    if (!this.long) return this.draw(0, diff.texts.length);
    // The last line can be scrolled to the top, so that none is out of reach where lines wrap.
    $(".diff-space", this).style.height = `calc(${diff.texts.length * this.step}px + var(--diff-height))`;
    new ResizeObserver(() => this.drawInView()).observe(this.scroller);
  }

  topOf(line) {
    return this.long ? Math.ceil(line * this.step) : this.lines.children[line].offsetTop;
  }

  drawInView() {
    const { scrollTop, clientHeight } = this.scroller;
    const place = scrollTop / this.step, first = Math.min(Math.floor(place), this.diff.texts.length - 1);
    this.draw(first, first + Math.ceil(clientHeight / LINE_HEIGHT) + 1);
    this.lines.style.translate = `0 ${scrollTop - (place - first) * this.lines.firstChild.offsetHeight}px`;
  }

  draw(first, end) {
    this.lines.replaceChildren(...this.diff.texts.slice(first, end).map((text, i) => {
      const line = document.createElement("div");
      line.textContent = visible(text);
      line.className = this.diff.kinds[first + i];
      line.dataset.number = this.diff.numbers[first + i] || "";
      return line;
    }));
  }
});
