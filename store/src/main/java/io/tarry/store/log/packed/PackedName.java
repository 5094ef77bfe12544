package io.tarry.store.log.packed;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a packed segment's files: {@code START-END.GENERATION.plain} and {@code .keyed}. The plain file is
 * renamed into place last. From then on, the packed segment replaces every ordinary segment and every lower generation
 * that it overlaps.
 */
public record PackedName(long startPosition, long endPosition, long generation) {
    private static final Pattern PLAIN = Pattern.compile("(0[0-9]{19})-(0[0-9]{19})\\.([0-9]{1,18})\\.plain");
    private static final Pattern ANY = Pattern.compile("[0-9]{20}-[0-9]{20}\\.[0-9]+\\.(plain|keyed)(\\.new)?");

    static Optional<PackedName> ofPlainFile(Path file) {
        Matcher parts = PLAIN.matcher(String.valueOf(file.getFileName()));
        return parts.matches()
                ? Optional.of(new PackedName(
                        Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)), Long.parseLong(parts.group(3))))
                : Optional.empty();
    }

    /** Whether the file belongs to a packed segment, or to a draft of one. */
    public static boolean isPacked(Path file) {
        return ANY.matcher(String.valueOf(file.getFileName())).matches();
    }

    Path file(Path folder, String ending) {
        return folder.resolve(
                String.format(Locale.ROOT, "%020d-%020d.%d.%s", startPosition, endPosition, generation, ending));
    }
}
