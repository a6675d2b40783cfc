import { dial } from "./net.js";
const fs = require("node:fs");

/** Holds slots. */
export default class Pool extends Base {
  size = 4;
  #take = () => {
    return new Slot();
  };
  // Waits.
  static async *acquire() {
    this.slots?.take(dial());
  }
}

export const open = async (url) => {
  const local = () => {
  };
};
const a = 1, b = function () {};
export const LIMIT = 4;

Pool.prototype.close = function close() {
  return `}
function notAFunction() {`;
};

module.exports = function create() {};
exports.drain = () => {};

export const handlers = {
  retries: 3,
  get() {},
  put: function () {
  },
};

(function () {
  function inModule() {
  }
  const notTopLevel = {
  };
})();

describe("Pool: a #1 case", () => {
  const shared = {
  };
  it.each([1])("waits", async () => {
    render(<Slot.View />);
  });
});

/** Tells slots apart. */
const isSlot = kindOf("slot");
