// Pans and zooms the scene: drag or scroll to move, and pinch or Ctrl+scroll to zoom.
const READABLE_SCALE = 0.8;

class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  dragged = false; // then the click that ends the drag selects nothing

  constructor(frame, scene) {
    this.frame = frame;
    this.scene = scene;
    frame.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => {
      this.grip = { x: event.clientX - this.x, y: event.clientY - this.y };
      this.dragged = false;
    });
    addEventListener("pointermove", (event) => this.onDrag(event));
    addEventListener("pointerup", () => (this.grip = null));
  }

  get bounds() {
    return this.frame.getBoundingClientRect();
  }

  // The point of the scene in the middle of the frame.
  get centre() {
    const { width, height } = this.bounds;
    return { x: (width / 2 - this.x) / this.scale, y: (height / 2 - this.y) / this.scale };
  }

  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  centreOn({ x, y }, scale = this.scale) {
    const { width, height } = this.bounds;
    this.moveTo(width / 2 - x * scale, height / 2 - y * scale, scale);
  }

  scaleToFit(size) {
    const { width, height } = this.bounds;
    return Math.min(1.15, width / (size.width + 60), height / (size.height + 40));
  }

  fit(size) {
    this.centreOn({ x: size.width / 2, y: size.height / 2 }, this.scaleToFit(size));
  }

  zoom(factor, x = this.bounds.width / 2, y = this.bounds.height / 2) {
    const ratio = Math.min(Math.max(this.scale * factor, 0.005), 4) / this.scale;
    this.moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio, this.scale * ratio);
  }

  onWheel(event) {
    event.preventDefault();
    if (!event.ctrlKey && !event.metaKey)
      return this.moveTo(this.x - event.deltaX, this.y - event.deltaY);
    const { left, top } = this.bounds;
    const notches = Math.min(Math.max(event.deltaY, -30), 30);
    this.zoom(Math.exp(-notches / 100), event.clientX - left, event.clientY - top);
  }

  onDrag(event) {
    if (!this.grip) return;
    const x = event.clientX - this.grip.x;
    const y = event.clientY - this.grip.y;
    this.dragged ||= Math.hypot(x - this.x, y - this.y) > 3;
    if (this.dragged) this.moveTo(x, y);
  }
}
