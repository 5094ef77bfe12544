package io.tarry.embedded;

import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * A JUnit Jupiter extension that supplies a running broker for each parameter of type {@link EmbeddedTarry}. Each test
 * gets its own broker. If a {@code @BeforeAll} method takes one, all the tests of that class share it instead.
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
