export interface Order {
  id: number;
  city: string;
  price: number;
}

function cleanCity(city: string): string {
  return city.trim();
}

export function parseOrder(line: string): Order {
  const [id, city, price] = line.split(",");
  return { id: Number(id), city: cleanCity(city), price: Number(price) };
}
