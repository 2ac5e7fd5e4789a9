/** A fetch that turns a browser's silent CORS refusal into the problem `origin_not_listed`. */
export function fetchFrom(server: string): typeof fetch {
  let isListed = false;
  return async (url, request) => {
    try {
      const response = await fetch(url, request);
      isListed = true;
      return response;
    } catch (error) {
      const probe = `${server.replace(/\/$/, '')}/widgets/origin`;
      isListed ||= (await (await fetch(probe, { signal: request?.signal })).json()).isListed !== false;
      if (isListed) throw error;
      const detail = `Add "${location.origin}" to "origins" in Hubbub's config.`;
      console.error(`Hubbub: this site may not use ${server}. ${detail}`);
      const headers = { 'content-type': 'application/problem+json' };
      return Response.json({ code: 'origin_not_listed', detail }, { status: 403, headers });
    }
  };
}
