// Calls to server.py. Whatever goes wrong becomes an Error with a message for the rater.

export async function call(route, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let reply;
  try {
    reply = await fetch(route, body && { ...post, body: JSON.stringify(body) });
  } catch {
    throw new Error("Khromix has stopped, so nothing more is saved. Start khromix review again.");
  }
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}
