"""The primitives on packed lines, and the devices that run them. Only this names a backend."""
