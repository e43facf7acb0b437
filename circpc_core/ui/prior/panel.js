
// The controls. A drag flips through frames at once, and only its end goes to the server.

const KEYBOARD_PAUSE_MS = 200;

// A message is a line of JSON, and then the compressed frames that it lists.
async function unpack(bytes) {
  let start = bytes.indexOf(10) + 1;
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  const sent = {};
  for (const [name, size] of data.sizes ?? []) {
    const packed = new Response(bytes.subarray(start, (start += size)));
    sent[name] = await new Response(packed.body.pipeThrough(new DecompressionStream("deflate"))).json();
  }
  return [data, sent];
}

class Panel {
  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.serial = 0;
    // What the server has not yet answered. Each message repeats it all, so none can be lost.
    this.unanswered = {};
    // The slider that has moved since it last sent its value.
    this.moving = null;
    this.sizes = new Map();
    this.sliders = {};
    for (const box of root.querySelectorAll(".slider")) this.connect(box);
    const observer = new ResizeObserver((entries) => {
      for (const entry of entries) this.sizes.set(entry.target, entry.contentRect);
      this.drawPlots();
    });
    for (const svg of root.querySelectorAll("figure > svg")) observer.observe(svg);
  }

  connect(box) {
    const { name } = box.dataset;
    const slider = { name, range: box.querySelector("[type=range]"), typed: box.querySelector("[type=text]") };
    this.sliders[name] = slider;
    const release = () => {
      clearTimeout(slider.timer);
      if (this.moving !== slider) return;
      this.moving = null;
      this.send({ [name]: slider.frames[slider.range.value][name] });
    };
    slider.release = release;
    const { range, typed } = slider;
    range.addEventListener("input", () => {
      if (this.moving !== slider) this.moving?.release();
      clearTimeout(slider.timer);
      this.moving = slider;
      this.follow(slider);
    });
    range.addEventListener("keydown", () => (slider.byKey = true));
    range.addEventListener("pointerdown", () => (slider.byKey = false));
    range.addEventListener("change", () => {
      if (slider.byKey) slider.timer = setTimeout(release, KEYBOARD_PAUSE_MS);
      else release();
    });
    // A drag that ends where it began fires no change.
    range.addEventListener("pointerup", release);
    range.addEventListener("blur", release);
    typed.addEventListener("input", () => (slider.typing = true));
    typed.addEventListener("blur", () => (slider.typing = false));
    typed.addEventListener("change", () => {
      slider.typing = false;
      this.send({ [name]: typed.value });
    });
  }

  send(change) {
    Object.assign(this.unanswered, change);
    const held = Object.values(this.sliders).map((slider) => slider.held);
    this.trigger("change", { ...this.unanswered, held, serial: ++this.serial });
  }

  async receive(bytes, trigger) {
    this.trigger = trigger;
    this.latest = bytes;
    const [data, sent] = await unpack(bytes);
    // After a restart of the server, a new session counts from 0 again.
    if (this.latest !== bytes || (data.session === this.data?.session && data.serial < this.serial)) return;
    this.serial = data.serial;
    // A panel that was rebuilt since it asked has lost the frames that the message leaves out.
    const lacking = ([name, held]) => !sent[held] && this.sliders[name].held !== held;
    if (Object.entries(data.sliders ?? {}).some(lacking)) return this.send({});
    this.data = data;
    this.unanswered = {};
    this.root.dataset.serial = data.serial;
    this.root.classList.toggle("live", Boolean(data.sliders));
    this.find(".sliders").hidden = !data.sliders;
    this.find(".unit").textContent = data.unit ?? "";
    for (const [name, text] of Object.entries(data.words)) this.find(`[data-words=${name}]`).textContent = text;
    const messages = data.messages.map(([level, text]) => Object.assign(element("p", text), { className: level }));
    this.find(".messages").replaceChildren(...messages);
    this.showViews();
    for (const [name, held] of Object.entries(data.sliders ?? {})) {
      if (sent[held]) Object.assign(this.sliders[name], { held, frames: sent[held] });
    }
    data.frame ??= this.sliders.alpha.frames.find((frame) => frame.alpha === data.alpha);
    for (const name of Object.keys(data.sliders ?? {})) {
      const slider = this.sliders[name];
      slider.range.max = slider.frames.length - 1;
      const gaps = slider.frames.map((frame) => Math.abs(frame[name] - data.frame[name]));
      if (slider !== this.moving) slider.range.value = gaps.indexOf(Math.min(...gaps));
    }
    this.moving ? this.follow(this.moving) : this.show(data.frame);
  }

  showViews() {
    const holder = this.find(".views");
    if (holder.children.length !== this.data.views.length) {
      holder.replaceChildren(...this.data.views.map((view) => element("button", view)));
    }
    for (const button of holder.children) {
      button.setAttribute("aria-pressed", button.textContent === this.data.view);
      button.onclick = () => this.send({ view: button.textContent });
    }
  }

  follow(slider) {
    // These frames hold the other slider where it was. If it has just moved, new ones are on their way.
    const outdated = Object.keys(this.unanswered).some((name) => name !== slider.name);
    if (!outdated) this.show(slider.frames[slider.range.value]);
  }

  show(frame) {
    // What every frame would repeat comes once, in the message.
    frame = { ...this.data.shared, ...frame, distance: { ...this.data.shared?.distance, ...frame.distance } };
    this.frame = frame;
    this.root.classList.toggle("unmet", Boolean(frame.problem));
    this.find(".sentence").replaceChildren(...frame.sentence.map((text, i) => element(i % 2 ? "b" : "span", text)));
    const notes = frame.problem ? [frame.problem] : frame.translations;
    this.find(".translations").replaceChildren(...notes.map((text) => element("span", text)));
    this.find(".translations").hidden = !notes.length;
    this.find("[data-testid=rate]").textContent = frame.rate;
    this.find(".rate").hidden = !frame.rate;
    this.find("[data-testid=boundary]").textContent = frame.boundary;
    if (this.data.sliders) {
      this.showSlider(this.sliders.u, frame.typedU, frame.sentence[3], [0, 1]);
      this.showSlider(this.sliders.alpha, String(+frame.alpha.toPrecision(6)), frame.sentence[1], frame.reach);
    }
    this.drawPlots();
    drawRoses(this.find(".roses"), frame, this.data.axial);
  }

  showSlider({ range, typed, typing }, text, spoken, [low, high]) {
    if (!typing) typed.value = text;
    range.setAttribute("aria-valuetext", spoken);
    const shares = { low, high, filled: clamp(range.value / range.max, low, high) };
    for (const [name, share] of Object.entries(shares)) range.style.setProperty(`--${name}`, `${100 * share}%`);
    range.style.setProperty("--dashes", low > 0 || high < 1 ? "2px" : "0");
  }

  drawPlots() {
    for (const name of ["density", "distance"]) {
      const svg = this.find(`.${name} > svg`);
      if (this.frame && this.sizes.get(svg)?.width) drawPlot(svg, this.frame[name], this.sizes.get(svg));
    }
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".panel");
  root.panel ??= new Panel(root);
  root.panel.receive(data, setTriggerValue);
}
