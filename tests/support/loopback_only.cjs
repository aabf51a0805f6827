// The reference servers listen on every interface and have no setting for it. This keeps them on loopback.
const { Server } = require("net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  const callbacks = rest.filter((one) => typeof one === "function");
  // Given a host, `listen` binds only after a look-up, and the conformance suite reads the port at once.
  const dns = require("dns");
  const lookup = dns.lookup;
  dns.lookup = (host, options, done) =>
    options.all ? done(null, [{ address: host, family: 4 }]) : (done ?? options)(null, host, 4);
  try {
    return listen.call(this, Number(port), "127.0.0.1", ...callbacks);
  } finally {
    dns.lookup = lookup;
  }
};
