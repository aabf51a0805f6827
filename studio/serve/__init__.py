"""A team over HTTP. `service` runs it and knows no protocol; `app` has the routes, all behind `gate`."""
