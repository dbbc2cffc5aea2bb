int from_library(int value)
{
    return value + 100; // <from_library>
}
