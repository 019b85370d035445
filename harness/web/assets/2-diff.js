
const LINE_HEIGHT = 20; // as in the style sheet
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
  const diff = { texts: [], kinds: [], numbers: [], files: [], added: 0, removed: 0, widest: 0 };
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
    diff.widest = Math.max(diff.widest, Math.min(text.length, WIDEST));
    diff.texts.push(text);
    diff.kinds.push(kind);
    diff.numbers.push(number);
  }
  return diff;
}

customElements.define("diff-view", class extends HTMLElement {
  async connectedCallback() {
    const { run, n, proposal } = this.dataset;
    this.replaceChildren(paragraph("…"));
    try {
      const response = await api("diff", proposal ? { proposal } : { run, round: n });
      this.show(parseDiff(await response.text()), response.headers.get("Autosure-Whole"));
    } catch (error) {
      this.replaceChildren(paragraph(error.message));
    }
  }

  show(diff, whole) {
    this.diff = diff;
    this.replaceChildren($("#diff").content.cloneNode(true));
    $(".added", this).textContent = `+${diff.added}`;
    $(".removed", this).textContent = `−${diff.removed}`;
    $(".diff-cut", this).hidden = !whole;
    $(".diff-cut code", this).textContent = whole;
    this.scroller = $(".diff-lines", this);
    const files = $("select", this);
    files.append(...diff.files.slice(0, MOST_FILES).map(at => new Option(visible(diff.texts[at]), at)));
    files.onchange = () => this.scroller.scrollTop = files.value * LINE_HEIGHT / this.stretch();
    this.scroller.addEventListener("scroll", () => {
      const line = this.scroller.scrollTop * this.stretch() / LINE_HEIGHT;
      files.selectedIndex = diff.files.findLastIndex(at => at <= line + 1);
    });
    if (diff.texts.length <= WHOLE_UP_TO) return this.draw(0, diff.texts.length);
    const space = $(".diff-space", this).style;
    space.height = `${Math.min(diff.texts.length * LINE_HEIGHT, TALLEST)}px`;
    space.minWidth = `max(100%, ${diff.widest + 11}ch)`;
    this.scroller.onscroll = () => this.drawInView();
    new ResizeObserver(() => this.drawInView()).observe(this.scroller);
  }

  // stretch is how many pixels of diff one pixel of scrolling stands for.
  stretch() {
    const { scrollHeight, clientHeight } = this.scroller;
    const height = this.diff.texts.length * LINE_HEIGHT;
    return height <= TALLEST ? 1 : (height - clientHeight) / (scrollHeight - clientHeight);
  }

  drawInView() {
    const { scrollTop, clientHeight } = this.scroller;
    const offset = scrollTop * this.stretch();
    const first = Math.max(0, Math.floor(offset / LINE_HEIGHT) - 20);
    this.draw(first, Math.min(this.diff.texts.length, first + Math.ceil(clientHeight / LINE_HEIGHT) + 41));
    $(".diff-window", this).style.translate = `0 ${scrollTop - offset + first * LINE_HEIGHT}px`;
  }

  draw(first, end) {
    const lines = this.diff.texts.slice(first, end).map((text, i) => {
      const line = Object.assign(document.createElement("div"), { textContent: visible(text), className: this.diff.kinds[first + i] });
      line.dataset.number = this.diff.numbers[first + i] || "";
      return line;
    });
    $(".diff-window", this).replaceChildren(...lines);
  }
});
