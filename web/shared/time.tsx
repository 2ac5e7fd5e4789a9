const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const RELATIVE_FOR_MS = 14 * 86_400_000;

export interface TimeFormats {
  ago(time: Date): string;
  full(time: Date): string;
}

/** Making a formatter is slow, so keep what this gives. */
export function timeFormats(locale: string, justNow: string): TimeFormats {
  const relative = new Intl.RelativeTimeFormat(locale);
  const day = new Intl.DateTimeFormat(locale, { dateStyle: 'medium' });
  return {
    full: new Intl.DateTimeFormat(locale, { dateStyle: 'long', timeStyle: 'short' }).format,
    ago(time) {
      const ageMs = Date.now() - time.getTime();
      const unit = UNITS.find(([, lengthMs]) => ageMs >= lengthMs);
      if (!unit) return justNow;
      return ageMs < RELATIVE_FOR_MS ? relative.format(-Math.floor(ageMs / unit[1]), unit[0]) : day.format(time);
    },
  };
}

export const Time = ({ at, formats }: { at: string; formats: TimeFormats }) => (
  <time dateTime={at} title={formats.full(new Date(at))}>
    {formats.ago(new Date(at))}
  </time>
);
