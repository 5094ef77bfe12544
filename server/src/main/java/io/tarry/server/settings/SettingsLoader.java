package io.tarry.server.settings;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigException;

/**
 * Collects settings from several sources. Each source overrides those added before it. Problems in any source are
 * collected until {@link #load}, which reports them all at once.
 */
public final class SettingsLoader {
    private final Map<String, ConfigKey> keys = new HashMap<>();
    private final Map<String, String> aliases;
    private final KnownNames names;
    private final Map<String, GivenSetting> given = new LinkedHashMap<>();
    private final Map<String, GivenSetting> kafkaOnly = new LinkedHashMap<>();
    private final List<String> ignoredParts = new ArrayList<>();
    private final List<String> environmentWarnings = new ArrayList<>();
    private final SettingsProblems problems = new SettingsProblems();

    /**
     * Creates a loader that accepts the settings of all of {@code definitions}.
     *
     * @param aliases maps each alias to the setting's canonical name
     */
    public SettingsLoader(List<ConfigDef> definitions, Map<String, String> aliases) {
        for (ConfigDef definition : definitions) {
            keys.putAll(definition.configKeys());
        }
        this.aliases = aliases;
        Set<String> all = new HashSet<>(keys.keySet());
        all.addAll(aliases.keySet());
        names = new KnownNames(all);
    }

    public void addFile(Path file) throws SettingsException {
        addSource(SettingsFile.read(file, problems));
    }

    public void addEnvironment(Map<String, String> environment) {
        addSource(SettingsEnvironment.read(environment, names, problems));
        SettingsEnvironment.warningAboutKafkaVariables(environment, names).ifPresent(environmentWarnings::add);
    }

    /** Adds settings written as {@code name=value}. */
    public void addAssignments(List<String> texts, String origin) {
        List<GivenSetting> assignments = new ArrayList<>();
        for (String text : texts) {
            int equals = text.indexOf('=');
            if (equals <= 0) {
                problems.add(origin + " takes key=value, but got '" + text + "'.");
            } else {
                assignments.add(
                        new GivenSetting(text.substring(0, equals).strip(), text.substring(equals + 1), origin));
            }
        }
        addSource(assignments);
    }

    public void add(String name, String value, String origin) {
        addSource(List.of(new GivenSetting(name, value, origin)));
    }

    private void addSource(List<GivenSetting> source) {
        Set<String> givenByOwnName = new HashSet<>();
        for (GivenSetting assignment : source) {
            String known = names.find(assignment.name());
            if (known == null) {
                addUnknown(assignment);
                continue;
            }
            String name = aliases.getOrDefault(known, known);
            // Within one source, a setting's canonical name takes precedence over its alias, as in Kafka.
            if (name.equals(known)) {
                givenByOwnName.add(name);
            } else if (givenByOwnName.contains(name)) {
                continue;
            }
            given.put(name, new GivenSetting(name, assignment.value().strip(), assignment.origin()));
        }
    }

    private void addUnknown(GivenSetting assignment) {
        if (names.isKafkaOnly(assignment.name())) {
            String name = KnownNames.fold(assignment.name());
            kafkaOnly.put(name, new GivenSetting(name, assignment.value().strip(), assignment.origin()));
        } else if (!problems.isFull()) {
            problems.add("Unknown setting '%s', from %s. The nearest known one is %s."
                    .formatted(assignment.name(), assignment.origin(), names.nearest(assignment.name())));
        }
    }

    /**
     * Checks the effective value of each setting against its definition. Checks that involve several settings are left
     * to the modules. More sources may be added afterwards, and this called again.
     *
     * @throws SettingsException with every problem that was found
     */
    public Settings load() throws SettingsException {
        var warnings = new ArrayList<>(environmentWarnings);
        if (!kafkaOnly.isEmpty()) {
            ignoredParts.addAll(new KafkaTopology(given, kafkaOnly, problems).apply());
            for (GivenSetting setting : kafkaOnly.values()) {
                KafkaOnlySettings.reasonToRefuse(setting).ifPresent(reason -> problems.addUnsupported(setting, reason));
            }
            var ignored = new ArrayList<>(kafkaOnly.keySet());
            ignored.addAll(ignoredParts);
            warnings.add("These settings of Kafka have no meaning in Tarry, and are ignored: "
                    + String.join(", ", ignored) + ".");
        }
        var settings = new Settings(given.values(), warnings);
        for (GivenSetting assignment : given.values()) {
            String name = assignment.name();
            ConfigKey key = requireNonNull(keys.get(Objects.requireNonNullElse(names.ofOneListener(name), name)));
            try {
                Object value = ConfigDef.parseType(name, assignment.value(), key.type);
                if (key.validator != null) {
                    key.validator.ensureValid(name, value);
                }
            } catch (ConfigException e) {
                settings.explain(e).problems().forEach(problems::add);
            }
        }
        problems.throwIfAny();
        return settings;
    }
}
