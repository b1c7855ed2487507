// Linking the policy into a test module brings its waPC imports along. Tests call the
// policy's functions directly, so these only have to exist.
for (const name of [
  "__console_log", "__guest_error", "__guest_request", "__guest_response", "__host_call",
  "__host_error", "__host_error_len", "__host_response", "__host_response_len",
]) {
  exports[name] = () => { throw new Error(`a unit test called the host: ${name}`); };
}
