// Fetches a file of the export.

export async function request(url, options) {
  const response = await fetch(url, options);
  // A development server answers for a missing file with its index page.
  if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
    throw new Error(`npckit: cannot load ${url}. Give loadCharacters the export's URL as { base }`);
  }
  return response;
}
