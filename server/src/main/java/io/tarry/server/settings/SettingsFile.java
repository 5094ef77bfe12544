package io.tarry.server.settings;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a file in the format of Kafka's {@code server.properties}. It tolerates what editors and people tend to add:
 * other encodings, stray spaces, quotes around a value and a comment after it.
 */
final class SettingsFile {
    private static final int MAX_BYTES = 1024 * 1024;

    private static final Pattern NAME_AND_VALUE = Pattern.compile("([^=:\\s]+)(?:\\s*[=:]|\\s)(.*)", Pattern.DOTALL);
    private static final Pattern QUOTED = Pattern.compile("(?:\"([^\"]*)\"|'([^']*)'|“([^”]*)”|‘([^’]*)’)\\s*(?:#.*)?");
    private static final Pattern COMMENT = Pattern.compile("\\s#");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|[^\\p{Alnum}])");

    private SettingsFile() {}

    /**
     * Returns the file's settings. It throws if the file cannot be read, and adds each line that cannot be parsed to
     * the problems.
     */
    static List<GivenSetting> read(Path file, SettingsProblems problems) throws SettingsException {
        List<String> lines = TextDecoder.decode(readBytes(file)).lines().toList();
        List<GivenSetting> assignments = new ArrayList<>();
        for (int next = 0; next < lines.size() && !problems.isFull(); ) {
            String origin = "line " + (next + 1) + " of " + file;
            var line = new StringBuilder(lines.get(next++).strip());
            if (line.isEmpty() || "#!;".indexOf(line.charAt(0)) >= 0) {
                continue;
            }
            while (continues(line)) {
                line.setLength(line.length() - 1);
                if (next == lines.size()) {
                    break;
                }
                line.append(lines.get(next++).strip());
            }
            try {
                assignments.add(parse(line.toString(), origin));
            } catch (SettingsException e) {
                e.problems().forEach(problems::add);
            }
        }
        return assignments;
    }

    private static byte[] readBytes(Path file) throws SettingsException {
        String problem;
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length <= MAX_BYTES) {
                return bytes;
            }
            problem = "it is larger than 1 MiB";
        } catch (NoSuchFileException e) {
            problem = "there is no such file";
        } catch (AccessDeniedException e) {
            problem = "permission denied";
        } catch (IOException e) {
            problem = Files.isDirectory(file) ? "it is a folder" : e.getMessage();
        }
        throw new SettingsException(
                "Cannot read settings from " + file + ": " + problem + ". Name a readable file of key=value lines.");
    }

    /** Whether a line continues on the next one, because it ends in a backslash that is not itself escaped. */
    private static boolean continues(CharSequence line) {
        int backslashes = 0;
        while (backslashes < line.length() && line.charAt(line.length() - 1 - backslashes) == '\\') {
            backslashes++;
        }
        return backslashes % 2 == 1;
    }

    private static GivenSetting parse(String line, String origin) throws SettingsException {
        Matcher parts = NAME_AND_VALUE.matcher(line);
        if (!parts.matches()) {
            throw new SettingsException("Cannot read " + origin + ". Write key=value, or begin a comment with #.");
        }
        return new GivenSetting(bare(parts.group(1)), unescape(bare(parts.group(2)), origin), origin);
    }

    /** Removes the quotes around a text and the comment after it. */
    private static String bare(String text) {
        Matcher quoted = QUOTED.matcher(text.strip());
        if (quoted.matches()) {
            for (int group = 1; group <= quoted.groupCount(); group++) {
                if (quoted.group(group) != null) {
                    return quoted.group(group);
                }
            }
        }
        return COMMENT.split(text, 2)[0].strip();
    }

    private static String unescape(String value, String origin) throws SettingsException {
        // Java would quietly turn the path C:\data\new into "C:data", a line break and "ew".
        if (ESCAPE.matcher(value).replaceAll("").contains("\\")) {
            throw new SettingsException("A lone backslash in " + origin + " would be lost. Write it twice, or use /.");
        }
        var properties = new Properties();
        try {
            properties.load(new StringReader("value=" + value));
        } catch (IOException e) {
            throw new AssertionError("Reading a string cannot fail.", e);
        }
        return properties.getProperty("value", "");
    }
}
