// Serialize and debounce requests. Aborting one would kill its worker process, which is slow to restart.

const DEBOUNCE_MILLISECONDS = 350;

export class TaskQueue {
  #lastTask = Promise.resolve();
  #debouncedTask = null;
  #timer;

  /** Run `task` after the earlier tasks, including a debounced one. */
  enqueue(task) {
    this.flush();
    this.#append(task);
  }

  /** Run `task` after a delay, in place of a debounced task that has not started. */
  debounce(task) {
    this.#debouncedTask = task;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), DEBOUNCE_MILLISECONDS);
  }

  cancelDebounced() {
    this.#debouncedTask = null;
  }

  /** Start a debounced task without delay. Return a promise that resolves when all tasks so far are complete. */
  flush() {
    clearTimeout(this.#timer);
    return this.#append(() => {
      const task = this.#debouncedTask;
      this.#debouncedTask = null;
      return task?.();
    });
  }

  #append(task) {
    this.#lastTask = this.#lastTask.then(task).catch(reportError);
    return this.#lastTask;
  }
}
