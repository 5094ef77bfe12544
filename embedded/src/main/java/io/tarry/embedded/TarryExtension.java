package io.tarry.embedded;

import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit Jupiter's parameters of type {@link EmbeddedTarry} a broker. Each test gets its own, unless a
 * {@code @BeforeAll} method has asked for one, which its class then shares.
 */
public final class TarryExtension implements ParameterResolver {
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(TarryExtension.class);

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == EmbeddedTarry.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return context.getStore(NAMESPACE)
                .getOrComputeIfAbsent(Running.class, key -> new Running(EmbeddedTarry.start()), Running.class)
                .tarry();
    }

    @SuppressWarnings("deprecation") // Before 5.13, JUnit closes only a CloseableResource.
    private record Running(EmbeddedTarry tarry) implements AutoCloseable, ExtensionContext.Store.CloseableResource {
        @Override
        public void close() {
            tarry.close();
        }
    }
}
