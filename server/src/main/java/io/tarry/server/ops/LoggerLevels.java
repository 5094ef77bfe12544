package io.tarry.server.ops;

import static java.util.Objects.requireNonNull;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.Setting;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.slf4j.LoggerFactory;

/**
 * Lets an administrator read and change the levels of this process's loggers, as Kafka's resource type {@code BROKER_LOGGER} does. A change applies
 * to this node alone, and until it stops.
 */
public record LoggerLevels(int nodeId) implements ConfigurableResources {
    private static final String ROOT = "root";

    /** Logback has no level above ERROR, so Kafka's FATAL lets nothing through. */
    private static final Map<String, Level> LEVELS = Map.of(
            "OFF",
            Level.OFF,
            "FATAL",
            Level.OFF,
            "ERROR",
            Level.ERROR,
            "WARN",
            Level.WARN,
            "INFO",
            Level.INFO,
            "DEBUG",
            Level.DEBUG,
            "TRACE",
            Level.TRACE);

    @Override
    public ConfigResource.Type type() {
        return ConfigResource.Type.BROKER_LOGGER;
    }

    @Override
    public List<String> names() {
        return List.of(Integer.toString(nodeId));
    }

    @Override
    public ConfigDef definition() {
        var definition = new ConfigDef();
        loggers()
                .keySet()
                .forEach(name -> definition.define(
                        name, ConfigDef.Type.STRING, null, ConfigDef.Importance.LOW, "The level of this logger."));
        return definition;
    }

    @Override
    public List<Setting> describe(String node) {
        checkNode(node);
        Map<String, Logger> loggers = loggers();
        Map<String, ConfigDef.ConfigKey> keys = definition().configKeys();
        return loggers.entrySet().stream()
                .map(each -> Setting.of(
                        requireNonNull(keys.get(each.getKey())),
                        Setting.Source.LOGGER,
                        each.getValue().getEffectiveLevel().toString()))
                .toList();
    }

    /** A logger whose level is deleted follows its parent again. */
    @Override
    public CompletableFuture<?> alter(String node, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        checkNode(node);
        synchronized (LoggerLevels.class) {
            Map<String, Logger> loggers = loggers();
            var before = new HashMap<String, String>();
            loggers.forEach(
                    (name, logger) -> before.compute(name, (same, none) -> Objects.toString(logger.getLevel(), null)));
            Map<String, String> after = change.apply(before);
            check(after, loggers.keySet());
            loggers.forEach((name, logger) -> {
                String level = after.get(name);
                if (!validateOnly && !Objects.equals(level, before.get(name))) {
                    LoggerFactory.getLogger(LoggerLevels.class)
                            .info(
                                    "Setting the level of the logger {} to {}.",
                                    name,
                                    level == null ? "that of its parent" : level);
                    logger.setLevel(level == null ? null : levelNamed(level));
                }
            });
        }
        return CompletableFuture.completedFuture(null);
    }

    private static void check(Map<String, String> levels, Set<String> known) {
        if (!levels.containsKey(ROOT)) {
            throw new InvalidRequestException("The root logger must have a level. Set one instead of deleting it.");
        }
        levels.forEach((name, level) -> {
            if (!known.contains(name)) {
                throw new InvalidConfigurationException(
                        "There is no logger " + name + ". Describe the broker's loggers to see them, or use io.tarry.");
            }
            var unused = levelNamed(level);
        });
    }

    private static Level levelNamed(String name) {
        return Optional.ofNullable(LEVELS.get(name.strip().toUpperCase(Locale.ROOT)))
                .orElseThrow(() -> new InvalidConfigurationException(
                        "There is no log level " + name + ". Give OFF, ERROR, WARN, INFO, DEBUG or TRACE."));
    }

    private void checkNode(String node) {
        if (!names().contains(node)) {
            throw new InvalidRequestException(
                    "This is node " + nodeId + ". Each node has its own loggers, so name it.");
        }
    }

    /** Returns the loggers by Kafka's names for them. Loggers are only ever added. */
    private static Map<String, Logger> loggers() {
        var byName = new TreeMap<String, Logger>();
        ((LoggerContext) LoggerFactory.getILoggerFactory())
                .getLoggerList()
                .forEach(logger ->
                        byName.put(logger.getName().equals(Logger.ROOT_LOGGER_NAME) ? ROOT : logger.getName(), logger));
        return byName;
    }
}
