// The video of the chosen moment, in a loop.

const SETTLE_MS = 120;  // no clip is cut for a moment that is only stepped through

export class Film {
  // `played(time)` is called for each frame, with the log's time, or with null while nothing plays.
  constructor(video, note, played) {
    Object.assign(this, { video, note, played, start_s: 0 });
    const follow = (_, frame) => {
      if (this.isPlaying) played(this.start_s + frame.mediaTime);
      video.requestVideoFrameCallback(follow);
    };
    video.requestVideoFrameCallback(follow);
  }

  // `fetching` gives the server's reply, and `key` tells one clip from another.
  async play(key, fetching) {
    if (key === this.key) return;
    this.stop("Loading…");
    this.key = key;
    await new Promise((go) => setTimeout(go, SETTLE_MS));
    if (key !== this.key) return;
    try {
      const reply = await fetching(), clip = await reply.blob();
      if (key !== this.key) return;
      if (!clip.size) return this.stop("The video does not cover this moment.");
      this.start_s = Number(reply.headers.get("Clip-Start-S"));
      [this.video.src, this.isPlaying, this.note.textContent] = [URL.createObjectURL(clip), true, ""];
      await this.video.play();
    } catch (error) {
      if (key === this.key) this.stop(`No video: ${error.message}`);
    }
  }

  // Another moment's picture must never stand beside a question.
  stop(note = "") {
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load();
    [this.key, this.isPlaying, this.note.textContent] = [null, false, note];
    this.played(null);
  }

  set speed(rate) {
    this.video.playbackRate = this.video.defaultPlaybackRate = rate;
  }
}
