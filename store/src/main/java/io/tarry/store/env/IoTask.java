package io.tarry.store.env;

import java.io.IOException;

/**
 * A task that may throw {@link IOException}. One that is run on the writer thread may use the state that the writer
 * owns, but must neither append nor block.
 */
public interface IoTask {
    void run() throws IOException;
}
