// The picture that the page starts with: balloons over a mountain lake, the same every time.

const WIDTH = 3000;
const HEIGHT = 1600;
const SHORE = 1120;
const SUN = { x: 2050, y: 690 };

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {() => number} Random */

/** Park and Miller's generator. @type {(seed: number) => Random} */
const seeded = (seed) => () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

/** @type {(gradient: CanvasGradient, colors: string[]) => CanvasGradient} */
function blend(gradient, colors) {
  colors.forEach((color, index) => gradient.addColorStop(index / (colors.length - 1), color));
  return gradient;
}

/** @type {(pen: Pen, x: number, y: number, across: number, down?: number) => void} */
function oval(pen, x, y, across, down = across) {
  pen.beginPath();
  pen.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {(pen: Pen, points: number[][]) => void} */
function polygon(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.fill();
}

/** @type {(pen: Pen, random: Random) => void} */
function sky(pen, random) {
  pen.fillStyle = blend(pen.createLinearGradient(0, 0, 0, 900), [
    "#39456f",
    "#62658f",
    "#a888a0",
    "#e3ac9c",
    "#f6d7ae",
  ]);
  pen.fillRect(0, 0, WIDTH, SHORE);
  for (let star = 0; star < 260; star++) {
    const y = 420 * random() ** 1.6;
    pen.fillStyle = `rgb(255 255 255 / ${0.8 * random() * (1 - y / 420)})`;
    oval(pen, WIDTH * random(), y, 1 + 1.6 * random());
  }
  pen.fillStyle = blend(pen.createRadialGradient(SUN.x, SUN.y, 0, SUN.x, SUN.y, 760), [
    "#fff0cfdd",
    "#ffd9ae55",
    "#ffc9a01a",
    "#ffc9a000",
  ]);
  pen.fillRect(0, 0, WIDTH, SHORE);
  pen.fillStyle = "#fffaea";
  oval(pen, SUN.x, SUN.y, 92);
  pen.fillStyle = "#ffe3d00e";
  for (let cloud = 0; cloud < 12; cloud++) {
    const [x, y] = [WIDTH * random(), 330 + 340 * random()];
    for (let wisp = 0; wisp < 22; wisp++)
      oval(pen, x + 420 * random() - 210, y + 44 * random(), 70 + 230 * random(), 3 + 9 * random());
  }
}

/**
 * Heights across the picture, by midpoint displacement.
 * @type {(random: Random, roughness: number) => number[]}
 */
function skyline(random, roughness) {
  let heights = Array.from({ length: 10 }, (_, index) => 0.55 * (index % 2) + 0.45 * random());
  for (let reach = 0.4; heights.length < 800; reach *= roughness) {
    heights = heights.flatMap((height, index, all) =>
      index ? [(all[index - 1] + height) / 2 + reach * (random() - 0.5), height] : [height],
    );
  }
  return heights;
}

/** @type {(pen: Pen, random: Random, x: number, foot: number, height: number) => void} */
function pine(pen, random, x, foot, height) {
  const tiers = Math.ceil(6 + height / 22);
  const side = (/** @type {number} */ sign) =>
    Array.from({ length: 2 * tiers }, (_, index) => {
      const depth = (Math.floor(index / 2) + 1) / tiers;
      const reach = height * depth * (index % 2 ? 0.06 : 0.13 + 0.09 * random());
      return [x + sign * reach, foot - height * (1 - depth) - (index % 2 ? height / tiers / 3 : 0)];
    });
  polygon(pen, [[x, foot - height], ...side(1), [x, foot + height], ...side(-1).reverse()]);
}

/** @type {(pen: Pen, random: Random) => void} */
function mountains(pen, random) {
  const ranges = [
    { foot: 860, rise: 290, colors: ["#a08aa8", "#e6bcae"] },
    { foot: 950, rise: 250, colors: ["#77709a", "#c9a3a8"] },
    { foot: 1040, rise: 200, colors: ["#4f5682", "#9a89a2"] },
    { foot: 1100, rise: 110, colors: ["#323f63", "#5d6486"] },
  ];
  for (const { foot, rise, colors } of ranges) {
    const ridge = skyline(random, 0.54).map((height, index, all) => {
      const x = (WIDTH * index) / (all.length - 1);
      const valley = 1 - 0.62 * Math.exp(-(((x - SUN.x) / 380) ** 2));
      return [x, foot - rise * height * valley];
    });
    pen.fillStyle = blend(pen.createLinearGradient(0, foot - rise, 0, foot + 50), colors);
    polygon(pen, [[0, SHORE], ...ridge, [WIDTH, SHORE]]);
  }
  pen.fillStyle = "#232f4b";
  for (let x = 0; x < WIDTH; x += 4 + 9 * random())
    pine(pen, random, x, SHORE, (14 + 34 * random()) * (0.5 + Math.abs(x - SUN.x) / 1100));
}

/** @type {(pen: Pen, x: number, y: number, radius: number, colors: string[]) => void} */
function balloon(pen, x, y, radius, colors) {
  const gore = (/** @type {number} */ w) =>
    new Path2D(
      `M0-1C${0.6 * w}-1 ${w}-.58 ${w}-.05S${0.5 * w} .85 ${0.2 * w} 1.2H${-0.2 * w}C${-0.5 * w} .85 ${-w} .48 ${-w}-.05S${-0.6 * w}-1 0-1`,
    );
  pen.setTransform(radius, 0, 0, radius, x, y);
  [1, 0.92, 0.75, 0.49, 0.17].forEach((width, index) => {
    pen.fillStyle = colors[index % colors.length];
    pen.fill(gore(width));
  });
  pen.fillStyle = blend(pen.createRadialGradient(0.5, -0.1, 0, 0.3, 0, 1.45), ["#fff3d555", "#fff3d500", "#1c1a4599"]);
  pen.fill(gore(1));
  pen.fillStyle = pen.strokeStyle = "#33283a";
  pen.lineWidth = 0.012;
  pen.stroke(new Path2D("M-.19 1.2L-.1 1.46M.19 1.2L.1 1.46M-.06 1.2L-.04 1.46M.06 1.2L.04 1.46"));
  pen.fill(new Path2D("M-.21 1.18h.42l-.04.07h-.34zM-.125 1.45h.25l-.02.18h-.21z"));
  pen.fillStyle = "#ffd98a";
  oval(pen, 0, 1.32, 0.024, 0.06);
  pen.resetTransform();
}

/**
 * Mirrors what is drawn so far, a rippled strip at a time.
 * @type {(pen: Pen, random: Random) => void}
 */
function lake(pen, random) {
  const scenery = pen.getImageData(0, 0, WIDTH, SHORE).data;
  const water = pen.createImageData(WIDTH, HEIGHT - SHORE);
  const row = 4 * WIDTH;
  for (let depth = 0; depth < water.height; depth++) {
    const swell = Math.sin(9 * Math.sqrt(depth)) * (1 + depth / 36) * (0.6 + 0.4 * random());
    const from = row * Math.round(SHORE - 4 - 0.88 * depth + swell) + 4 * Math.round(swell);
    water.data.set(scenery.subarray(from, from + row), depth * row);
  }
  pen.putImageData(water, 0, SHORE);
  pen.fillStyle = blend(pen.createLinearGradient(0, SHORE, 0, HEIGHT), ["#a9b4d02a", "#2f4c7055", "#1d3557a0"]);
  pen.fillRect(0, SHORE, WIDTH, HEIGHT);
  for (let glint = 0; glint < 420; glint++) {
    const depth = 480 * random();
    pen.fillStyle = `rgb(255 236 200 / ${0.4 * random()})`;
    oval(
      pen,
      SUN.x + (random() - random()) * (90 + 0.5 * depth),
      SHORE + 6 + depth,
      6 + (depth / 9) * random(),
      0.7 + depth / 400,
    );
  }
}

/** @type {(pen: Pen, random: Random) => void} */
function bank(pen, random) {
  pen.fillStyle = "#141b2e";
  oval(pen, 0, HEIGHT + 40, 760, 170);
  oval(pen, WIDTH, HEIGHT + 50, 420, 140);
  for (const [x, height] of [
    [50, 640],
    [190, 470],
    [310, 340],
    [420, 230],
    [2830, 260],
    [2950, 420],
  ])
    pine(pen, random, x, HEIGHT - 70, height);
}

/** @returns {Promise<File>} */
export async function drawSample() {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  const pen = /** @type {Pen} */ (canvas.getContext("2d", { willReadFrequently: true }));
  const random = seeded(20240);
  sky(pen, random);
  mountains(pen, random);
  balloon(pen, 2560, 400, 66, ["#5d9ea3", "#f1e3c8"]);
  balloon(pen, 760, 450, 44, ["#d9ad62", "#8a5a7c"]);
  balloon(pen, 1500, 350, 205, ["#c9584f", "#f1e0c0", "#4b8f98", "#e2ab5c", "#c9584f"]);
  lake(pen, random);
  bank(pen, random);
  /** @type {Blob | null} */
  const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
  return new File(blob ? [blob] : [], "sample.jpg", { type: "image/jpeg" });
}
