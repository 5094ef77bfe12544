package io.tarry.store.env;

import java.io.IOException;

/** Work on state that the writer thread owns, which appends nothing. It must not block. */
public interface IoTask {
    void run() throws IOException;
}
