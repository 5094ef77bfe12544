package io.tarry.store.file;

import java.io.IOException;
import java.nio.file.Path;

/** Thrown when a file is missing, or does not contain what was written to it. */
public final class DamagedFileException extends IOException {
    private final transient Path file;

    /** Creates the exception. Its message is the file's path followed by {@code problem}, such as "is missing". */
    public DamagedFileException(Path file, String problem) {
        super(file + " " + problem);
        this.file = file;
    }

    public Path file() {
        return file;
    }

    /** Returns the sentence that tells an operator how to repair a damaged data folder. */
    public static String repairAdvice(Path folder) {
        return "Restore the data folder from a backup, or with the broker stopped run: tarry store repair --data-dir "
                + folder;
    }
}
