package io.tarry.store;

import java.io.IOException;

/** Work on state that the writer thread owns, which appends nothing. It must not block. */
public interface Chore {
    void run() throws IOException;
}
