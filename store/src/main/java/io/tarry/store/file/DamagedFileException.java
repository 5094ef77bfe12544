package io.tarry.store.file;

import java.io.IOException;
import java.nio.file.Path;

/** A file is missing, or does not hold what was written to it. */
public final class DamagedFileException extends IOException {
    private final transient Path file;

    /** The problem continues a sentence that starts with the file's name. */
    public DamagedFileException(Path file, String problem) {
        super(file + " " + problem);
        this.file = file;
    }

    public Path file() {
        return file;
    }

    /** What to tell an operator about damage in a data folder. */
    public static String repairAdvice(Path folder) {
        return "Restore the data folder from a backup, or with the broker stopped run: tarry store repair --data-dir "
                + folder;
    }
}
