"""The parts of the SDK that hang off a client, and its async form."""
