// Each row's ratio on a logarithmic scale, where twice and half are equally far from even.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Measurement } from './measurement.ts';
import { compare } from './results.ts';

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [820, 370, 750, 56, 22];

export function drawChart(measurements: readonly Measurement[], file: string): void {
  const rows = compare(measurements);
  if (rows.length === 0) throw new Error('These results have no row with both of its sides.');
  const powers = rows.flatMap(({ lowest, highest, target = 1 }) => [lowest, highest, target].map(Math.log2));
  const [first, last] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const x = (ratio: number) => Math.round(LEFT + ((Math.log2(ratio) - first) / (last - first)) * (RIGHT - LEFT));
  const bottom = TOP + ROW * rows.length;

  const grid = Array.from({ length: last - first + 1 }, (_, step) => 2 ** (first + step)).map(
    (ratio) =>
      `<path d="M${x(ratio)} ${TOP}V${bottom}" stroke="${ratio === 1 ? '#555' : '#ddd'}"/>` +
      `<text x="${x(ratio)}" y="${bottom + 16}" text-anchor="middle">${ratio < 1 ? `1/${1 / ratio}` : `${ratio}x`}</text>`,
  );
  const bars = rows.map(({ label, ratio, lowest, highest, target }, index) => {
    const y = TOP + ROW * index + ROW / 2;
    return [
      `<text x="${LEFT - 12}" y="${y + 4}" text-anchor="end">${label}</text>`,
      `<path d="M${x(1)} ${y}H${x(ratio)}" stroke="${ratio < 1 ? '#e6a15c' : '#6aa5dc'}" stroke-width="14"/>`,
      `<path d="M${x(lowest)} ${y}H${x(highest)}" stroke="#222"/>`,
      target ? `<circle cx="${x(target)}" cy="${y}" r="3.5" fill="#fff" stroke="#222"/>` : '',
      `<text x="${WIDTH - 12}" y="${y + 4}" text-anchor="end">${ratio.toFixed(2)}x</text>`,
    ].join('');
  });
  const title = "Hubbub's rate as a multiple of what it ran beside";
  const lines = [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 28}" font-family="sans-serif" font-size="12" fill="#222" role="img">`,
    `<title>${title}</title><rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="12" y="22" font-size="15" font-weight="bold">${title}</text>`,
    '<text x="12" y="41">Bars are medians, lines span the rounds, and circles mark the targets.</text>',
    ...grid,
    ...bars,
    '</svg>\n',
  ];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, lines.join('\n'));
}
