"""What all model APIs share: the address, the exchange over HTTP, and the wording of failures."""
