package io.tarry.server.logging;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/**
 * An SLF4J provider that returns a Logback context set up by {@link LoggingConfigurator}. The normal discovery would
 * search every jar and load the time zones, which takes a fifth of the start-up time.
 */
public final class DirectLogging implements SLF4JServiceProvider {
    private final LoggerContext context = new LoggerContext();
    private final IMarkerFactory markers = new BasicMarkerFactory();
    private final MDCAdapter diagnostics = new LogbackMDCAdapter();

    /**
     * Selects this provider, unless the operator has named a Logback configuration file. Call it before anything logs.
     */
    public static void choose() {
        if (System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) == null) {
            System.getProperties().putIfAbsent(LoggerFactory.PROVIDER_PROPERTY_KEY, DirectLogging.class.getName());
            // Otherwise SLF4J prints which provider it uses.
            System.getProperties().putIfAbsent("slf4j.internal.verbosity", "WARN");
        }
    }

    @Override
    public void initialize() {
        context.setMDCAdapter(diagnostics);
        new LoggingConfigurator().configure(context);
        context.start();
    }

    @Override
    public ILoggerFactory getLoggerFactory() {
        return context;
    }

    @Override
    public IMarkerFactory getMarkerFactory() {
        return markers;
    }

    @Override
    public MDCAdapter getMDCAdapter() {
        return diagnostics;
    }

    @Override
    public String getRequestedApiVersion() {
        return "2.0.99";
    }
}
