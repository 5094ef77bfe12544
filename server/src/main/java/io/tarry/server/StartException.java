package io.tarry.server;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.StoreOpenException;
import java.util.Optional;

/**
 * Thrown when the server cannot start, for a reason that the operator can fix. The message gives the cause and the
 * remedy.
 */
public final class StartException extends Exception {
    /** Wraps an exception whose own message is meant for the operator. */
    StartException(Exception cause) {
        super(cause.getMessage(), cause);
    }

    /** Returns the damaged file that has caused this, if one has. */
    Optional<DamagedFileException> damage() {
        return getCause() instanceof StoreOpenException refusal
                        && refusal.getCause() instanceof DamagedFileException damage
                ? Optional.of(damage)
                : Optional.empty();
    }
}
