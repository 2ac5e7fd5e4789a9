function decodeRun(run: string): string {
  try {
    return decodeURI(run).replace(/\p{Cc}/gu, encodeURIComponent);
  } catch {
    return run;
  }
}

/** The target of a page that names none: its address without query or fragment, however the path was encoded. */
export function pageTarget(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/(%[\da-f]{2})+/gi, (run) => decodeRun(run.toUpperCase())).normalize();
}
