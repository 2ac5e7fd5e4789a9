// Loaded into every thread of a node. It moves the time of day by the milliseconds that a file holds.
const { readFileSync } = require('node:fs');

let shiftMs = 0;
const read = () => {
  shiftMs = Number(readFileSync(process.env.CHAOS_CLOCK_FILE, 'utf8') || shiftMs);
};
read();
setInterval(read, 500).unref();

const realNow = Date.now;
Date.now = () => realNow() + shiftMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, given, actual) => Reflect.construct(target, given.length > 0 ? given : [Date.now()], actual),
});
